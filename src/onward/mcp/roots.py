"""Finding the project by asking the host, when it did not start the server in one."""

import os
from contextlib import suppress

import anyio
from mcp import MCPError, types
from mcp.server.session import ServerSession

from onward.base import paths
from onward.git.checkout import find_checkout, real
from onward.home.caller import PROJECT_VARIABLES
from onward.mcp.offer import Settings

_ANSWER_SECONDS = 3


def is_users_home(folder: str) -> bool:
    return real(folder) == real(os.path.expanduser("~"))


def names_project(settings: Settings) -> bool:
    return bool(settings.project or any(map(os.environ.get, PROJECT_VARIABLES)))


async def with_root(settings: Settings, session: ServerSession) -> Settings:
    """Asked at each call, since a window can open another folder. Several leave the choice open."""
    capabilities = session.client_capabilities
    has_roots = capabilities is not None and capabilities.roots is not None
    if names_project(settings) or not (has_roots and session.can_send_request):
        return settings
    with suppress(MCPError, ValueError, OSError), anyio.move_on_after(_ANSWER_SECONDS):
        if find_checkout(here := real(os.getcwd())) and not is_users_home(here):
            return settings
        answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        named = (paths.in_uri(str(root.uri)) for root in answer.roots)
        folders = {real(folder) for folder in named if os.path.isdir(folder)}
        if len(folders) == 1:
            return settings._replace(project=folders.pop())
    return settings
