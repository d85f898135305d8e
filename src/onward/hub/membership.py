"""Starting a hub, granting projects, joining, and saying how it stands."""

import re

from msgspec import Struct

from onward.base import paths
from onward.base.errors import OnwardError
from onward.base.text import clean
from onward.git.checkout import normal_remote
from onward.home.caller import Caller
from onward.home.config_edits import change
from onward.hub import schema
from onward.hub.address import PASSWORD_PLACES, Address
from onward.hub.connection import PATIENT_SECONDS, Hub, connect, connect_unchecked, joined_address
from onward.hub.status import HubStatus, status_on

_MIGRATION_SECONDS = 3_600


class Grants(Struct):
    project: str
    roles: list[str]
    """Those that are granted it now."""


def initialise(caller: Caller, url: str) -> HubStatus:
    address = Address(url)
    with connect_unchecked(address, PATIENT_SECONDS) as hub:
        _check_can_host(hub)
        hub.allow(_MIGRATION_SECONDS)
        schema.migrate(hub.db, address.url)
    # An owner who also works as a member stays that member.
    return _status_at(caller, address) if caller.home.config.hub.url else join(caller, url)


def _check_can_host(hub: Hub) -> None:
    [(owner, is_owner, encoding, has_schema)] = hub.rows(
        """SELECT pg_get_userbyid(owner), pg_has_role(owner, 'USAGE'),
            pg_encoding_to_char(encoding), nspowner IS NOT NULL
        FROM pg_database LEFT JOIN pg_namespace ON nspname = 'onward',
            coalesce(nspowner, datdba) AS owner
        WHERE datname = current_database()"""
    )
    if not is_owner:
        message = f"Only the database's owner, {owner}, can do this, and you are {hub.role}."
        raise OnwardError("hub_not_owner", f"{message} Members run `onward hub join URL`.")
    if encoding != "UTF8":
        message = f"A hub needs a database with the encoding UTF8, and this has {encoding}."
        raise OnwardError("hub_encoding", message)
    if has_schema and not schema.version(hub.db):
        message = "This database has a schema named onward that is not a hub. Use another database."
        raise OnwardError("foreign_database", message)


def join(caller: Caller, url: str) -> HubStatus:
    address = Address(url)
    found = _status_at(caller, address)
    change(caller.home.path, {"hub.url": address.url})
    caller.home.config.hub.url = address.url
    return found


def _status_at(caller: Caller, address: Address) -> HubStatus:
    with connect(address, PATIENT_SECONDS) as hub:
        found = status_on(caller, hub)
    if address.secrets:
        caller.warn(f"The password in the URL was not saved. Put it in {PASSWORD_PLACES}.")
    return found


def set_grant(
    caller: Caller, role: str, is_granted: bool, url: str | None, project: str | None
) -> Grants:
    project = _project_named(caller, project) if project else caller.place.project
    names = caller.home.projects.names(project)
    with connect(Address(url) if url else joined_address(caller), PATIENT_SECONDS) as hub:
        if not hub.is_owner:
            message = f"Only the hub's owner can do this, and you are {hub.role}."
            raise OnwardError("hub_not_owner", f"{message} `--url` connects as another role.")
        oid = _role_named(hub, role)
        if is_granted:
            sql = "INSERT INTO onward.grants VALUES (%s, %s::oid) ON CONFLICT DO NOTHING"
            hub.db.execute(sql, [project, oid])
            if paths.is_absolute(project):
                caller.warn(
                    "This project has no git remote, so it is known by its path."
                    " Only members who keep it at the same path will share it."
                )
        else:
            _revoke(caller, hub, names, oid, role)
        sql = """SELECT DISTINCT rolname FROM onward.grants JOIN pg_roles ON oid = role::oid
            WHERE project = ANY(%s) ORDER BY 1"""
        return Grants(project, [name for (name,) in hub.rows(sql, names)])


def _project_named(caller: Caller, typed: str) -> str:
    """The owner may have no clone of it, and then names it by its remote."""
    is_remote = re.match(r"[^/]+:|[\w-]+\.[\w.-]+/", typed) and not paths.is_absolute(typed)
    try:
        return caller.find_project(typed).project
    except OnwardError as error:
        if error.code == "not_found" and is_remote:
            return normal_remote(typed)
        raise


def _role_named(hub: Hub, typed: str) -> int:
    """As spelled, or else in lower case, as CREATE ROLE stores a name without quotes."""
    sql = """SELECT oid FROM pg_roles WHERE rolname::text IN (%s, lower(%s))
        ORDER BY rolname::text != %s"""
    if not (oid := hub.value(sql, *[clean(typed)] * 3)):
        message = f"The server has no role named {clean(typed)}. Make it with CREATE ROLE first."
        raise OnwardError("hub_no_role", message)
    return int(oid)


def _revoke(caller: Caller, hub: Hub, names: list[str], oid: int, role: str) -> None:
    sql = "DELETE FROM onward.grants WHERE project = ANY(%s) AND role::oid = %s::oid RETURNING 1"
    was_granted = hub.rows(sql, names, oid)
    sql = """SELECT role::text FROM onward.grants
        WHERE project = ANY(%s) AND pg_has_role(%s::oid, role::oid, 'MEMBER')"""
    if group := hub.value(sql, names, oid):
        caller.warn(f"{role} still has this project, as a member of the role {group}.")
    elif not was_granted:
        caller.warn(f"{role} was not granted {names[0]}, so nothing changed.")
