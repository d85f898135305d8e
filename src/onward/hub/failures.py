"""What PostgreSQL's failures mean to a member."""

import re

import psycopg
from psycopg import errors

from onward.base.errors import OnwardError
from onward.base.text import clean, one_line
from onward.hub.address import PASSWORD_PLACES, Address

# libpq gives no SQLSTATE for a failure to connect, so its words are all there is.
_REFUSALS = (
    (
        r"no password supplied",
        "hub_login",
        f"wants a password. Put it in {PASSWORD_PLACES}.",
    ),
    (
        r"authentication failed",
        "hub_login",
        f"refused the role or its password. Check the URL, and {PASSWORD_PLACES}.",
    ),
    (r'role ".*" (does not exist|is not permitted)|pg_hba', "hub_login", "refused the role: {}."),
    (r"permission denied for database", "hub_login", "refused the role: {}."),
    (r'database ".*" does not exist', "hub_no_database", "cannot be opened: {}."),
    (r"invalid \w+ value", "invalid_url", "cannot be opened: {}."),
)


def too_slow(address: Address) -> OnwardError:
    return OnwardError("hub_timeout", f"The hub at {address.url} did not answer in time.")


def not_connected(address: Address, error: Exception) -> OnwardError:
    reason = _reason(error)
    for pattern, code, wording in _REFUSALS:
        if re.search(pattern, str(error)):
            return OnwardError(code, f"The hub at {address.url} {wording.format(reason)}")
    return OnwardError("hub_unreachable", f"The hub at {address.url} cannot be reached: {reason}.")


def explained(address: Address, error: psycopg.Error) -> OnwardError:
    """For a failure on an open connection."""
    reason = _reason(error)
    match error:
        case errors.QueryCanceled():
            return too_slow(address)
        case errors.InsufficientPrivilege() if "row-level security" in reason:
            message = "The hub refused this, since your role is not granted the project."
            return OnwardError("hub_not_granted", f"{message} Its owner runs `onward hub grant`.")
        case errors.DiskFull():
            return OnwardError("hub_full", f"The hub at {address.url} has no space left.")
        case psycopg.OperationalError() if (error.sqlstate or "08")[:2] in ("08", "57"):
            return OnwardError("hub_unreachable", f"The hub at {address.url} went away: {reason}.")
    return OnwardError("hub_error", f"The hub at {address.url} refused this: {reason}.")


def _reason(error: Exception) -> str:
    """Only the first line, since the details after it may quote a row."""
    first = str(error).partition("\n")[0]
    return one_line(clean(re.sub(r"^.*(failed|FATAL): +", "", first)), 200).rstrip(".")
