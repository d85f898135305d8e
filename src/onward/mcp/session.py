"""A host's requests, served through the SDK."""

import os
import threading
from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from onward.agents.registry import agent_name, agents
from onward.api import Onward
from onward.base.errors import EXPECTED, OnwardError, UsageError, explained
from onward.base.refs import UnknownRefError
from onward.base.text import one_line, printable
from onward.base.version import __version__
from onward.git.checkout import find_checkout, real
from onward.mcp import offer
from onward.mcp.arguments import note_on_unknown, parsed
from onward.mcp.offer import INSTRUCTIONS, RESOURCES, Settings
from onward.mcp.opening import Opening
from onward.mcp.replies import in_tool_terms, lines
from onward.mcp.requests import Requests
from onward.mcp.roots import is_users_home, names_project, with_root
from onward.mcp.tool import Call, Tool
from onward.mcp.write_tools import Remember

_CATCH_UP_SECONDS = 2
_BACKGROUND_SECONDS = 120


def _answer(settings: Settings, tool: Tool, session: str | None = None) -> str:
    """Each call opens the home anew, since it may run on any thread."""
    with Onward(
        settings.home, project=settings.project, catch_up_seconds=_CATCH_UP_SECONDS
    ) as onward:
        try:
            onward.confine(tool.project)
        except OnwardError as error:
            is_narrow = error.code == "out_of_reach" and not onward.reach.is_wide
            if is_narrow and (lack := _lack_of_project(onward, settings)):
                raise UsageError(lack) from error
            raise
        lack = _lack_of_project(onward, settings, is_named=bool(tool.project))
        if isinstance(tool, Remember) and tool.is_global and onward.reach.covers(onward.project):
            lack = None
        if lack and tool.needs_project:
            raise UsageError(lack)
        try:
            text = tool.run(Call(onward, settings.agent, session, has_project=not lack))
        except UnknownRefError as error:
            raise onward.reach.refusal(error.message) from error
        notes = [one_line(in_tool_terms(warning), 300) for warning in onward.warnings[:3]]
        notes += [lack] if lack and not onward.reach.is_wide else []
        return printable(lines(text, *(f"Note: {note}" for note in notes)))


def _is_unchosen(onward: Onward) -> bool:
    """Whether it is still where the host happened to start, and that is no checkout."""
    return onward.root == real(os.getcwd()) and not find_checkout(onward.root)


def _lack_of_project(onward: Onward, settings: Settings, is_named: bool = False) -> str | None:
    """Why the call is in no project that can be served, and what to do about it."""
    host, root = agents().get(agent_name(settings.agent or "")), onward.root
    lacks_folder = host and not host.has_working_folder and not settings.project
    if not onward.reach.covers(onward.project):
        return (
            "This project is excluded, so nothing of it is served."
            f" The user can undo that with `onward project include`. {onward.reach.limits}"
        )
    if not root:
        return None
    # Some hosts start every server there, whichever project is open.
    is_in_home = is_users_home(onward.folder) and not (is_named or names_project(settings))
    if not (is_in_home or os.path.dirname(root) == root or (lacks_folder and _is_unchosen(onward))):
        return None
    or_home = ' If the work is in the home folder itself, give project="~".'
    or_home = or_home if is_in_home and not lacks_folder else ""
    if onward.reach.is_wide:
        names = ", ".join(each.project for each in onward.projects(limit=20).items)
        return f"Say which `project`: {names or 'there is none yet'}.{or_home}"
    command = f"setup --agent {host.name}" if host and lacks_folder else "serve"
    return (
        "This server was started in no project. The user can give it one with"
        f" `onward {command} --project DIR`.{or_home} {onward.reach.limits}"
    )


def _parsed(tools: dict[str, type[Tool]], name: str, arguments: dict[str, Any]) -> Tool:
    if name not in tools:
        raise UsageError(f"There is no tool {one_line(name, 60)}. Choose from: {', '.join(tools)}.")
    return parsed(tools[name], arguments)


def build(settings: Settings) -> Server[Any]:
    tools = offer.tools(settings.read_only)

    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(offer.tool_list(settings.read_only))

    async def call_tool(
        context: ServerRequestContext[Any], request: types.CallToolRequestParams
    ) -> types.CallToolResult:
        thread = dict(request.meta or {}).get("threadId")
        session = f"codex:{thread}" if isinstance(thread, str) else None
        failed = False
        try:
            tool = _parsed(tools, request.name, request.arguments or {})
            placed = await with_root(settings, context.session)
            text = await anyio.to_thread.run_sync(_answer, placed, tool, session)
        except (*EXPECTED, ValueError) as error:
            text, failed = printable(in_tool_terms(explained(error).message[:2_000])), True
        if request.name in tools:
            note = note_on_unknown(tools[request.name], request.arguments or {})
            text = lines(text, note and printable(note))
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    async def list_resources(_: ServerRequestContext[Any], __: object) -> types.ListResourcesResult:
        return types.ListResourcesResult.model_validate(offer.resource_list())

    async def list_templates(
        _: ServerRequestContext[Any], __: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        context: ServerRequestContext[Any], request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        try:
            if request.uri not in RESOURCES:
                raise OnwardError("not_found", f"The resources are: {', '.join(RESOURCES)}.")
            placed = await with_root(settings, context.session)
            text = await anyio.to_thread.run_sync(_answer, placed, RESOURCES[request.uri][1])
        except EXPECTED as error:
            raise MCPError(types.INVALID_PARAMS, printable(explained(error).message)) from error
        contents = types.TextResourceContents(uri=request.uri, text=text, mime_type="text/markdown")
        return types.ReadResourceResult(contents=[contents])

    return Server(
        "onward",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
    )


def _keep_up(settings: Settings, stop: threading.Event) -> None:
    # The host's first requests go before it.
    pause = 1
    while not stop.wait(pause):
        with suppress(*EXPECTED), Onward(settings.home, project=settings.project) as onward:
            onward.catch_up(stop)
        pause = _BACKGROUND_SECONDS


def carry_on(settings: Settings, opening: Opening) -> None:
    server, requests = build(settings), Requests(opening.lines)

    async def over_stdio() -> None:
        sender, replies = anyio.create_memory_object_stream[SessionMessage]()
        async with (
            stdio_server(requests) as (incoming, outgoing),
            outgoing,
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(server.run, incoming, sender, server.create_initialization_options())
            if opening.is_initialized:
                await replies.receive()  # The host has had this answer already.
            async for reply in replies:
                await outgoing.send(reply)

    stop = threading.Event()
    background = threading.Thread(target=_keep_up, args=(settings, stop), daemon=True)
    background.start()
    try:
        anyio.run(over_stdio)
    finally:
        stop.set()
        background.join(timeout=1)
    requests.check()
