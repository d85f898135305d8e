"""How a member stands with their hub."""

from msgspec import Struct

from onward.base import paths, times
from onward.base.errors import OnwardError
from onward.home.caller import Caller
from onward.hub import consent
from onward.hub.connection import Hub, connect, joined_address


class HubProject(Struct):
    project: str
    granted: bool
    sessions: int
    """How many of this role's the hub holds."""
    memories: int
    pushed_at: str | None
    roles: list[str]
    """Who is granted it. Only the hub's owner sees other roles."""
    sending: bool = False
    """Whether this home has agreed to send it, and so keeps it up to date."""


class HubStatus(Struct):
    url: str | None
    """None if no hub is joined."""
    role: str | None = None
    is_owner: bool = False
    server: str | None = None
    projects: list[HubProject] = []
    """Those that are granted, or hold something that this role sent."""
    error: str | None = None
    """Why the hub could not be asked."""


_PROJECTS = """
SELECT project, count(DISTINCT ref), count(DISTINCT memory),
    (extract(epoch FROM max(pushed_at)) * 1000)::bigint,
    array_remove(array_agg(DISTINCT role), NULL)
FROM (
    SELECT project, ref, NULL AS memory, pushed_at, NULL AS role
    FROM onward.sessions WHERE owner = session_user
    UNION ALL SELECT project, NULL, memory, pushed_at, NULL
    FROM onward.memories WHERE owner = session_user
    UNION ALL SELECT project, NULL, NULL, NULL, rolname::text
    FROM onward.grants JOIN pg_roles ON oid = role::oid
) AS known GROUP BY project ORDER BY project"""


def status(caller: Caller) -> HubStatus:
    if not caller.home.config.hub.url:
        return HubStatus(None)
    address = joined_address(caller)
    try:
        with connect(address) as hub:
            return status_on(caller, hub)
    except OnwardError as error:
        caller.warn(error.message)
        return HubStatus(address.url, address.parameters.get("user"), error=error.message)


def status_on(caller: Caller, hub: Hub) -> HubStatus:
    projects = [
        HubProject(
            name,
            hub.is_owner or name in hub.granted,
            sessions,
            memories,
            at and times.iso(at),
            roles,
        )
        for name, sessions, memories, at, roles in hub.rows(_PROJECTS)
    ]
    agreed = consent.load(caller.home.path).given_to(hub.address.url)
    for each in projects:
        each.sending = any(each.project in given.names for given in agreed)
    names = caller.home.projects.names(caller.place.project)
    is_elsewhere = hub.granted and paths.is_absolute(names[0])
    if not (hub.is_owner or is_elsewhere or set(names) & set(hub.granted)):
        caller.warn(hub.lacks_grant(names[0]))
    major, minor = divmod(hub.db.info.server_version, 10_000)
    server = f"PostgreSQL {major}.{minor}"
    return HubStatus(hub.address.url, hub.role, hub.is_owner, server, projects)
