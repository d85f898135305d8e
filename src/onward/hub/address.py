"""Where a hub is, kept apart from any password that was typed with it."""

import re
from urllib.parse import quote, urlencode

import psycopg
from psycopg.conninfo import conninfo_to_dict

from onward.base.errors import UsageError

PASSWORD_PLACES = "~/.pgpass or the variable PGPASSWORD"
_SECRETS = re.compile(r"password|secret|scram_\w+_key")
_EXAMPLE = "postgresql://ROLE@HOST:5432/DATABASE"


class Address:
    """From a URL or libpq's `key=value` form. Only `url` may be shown or stored."""

    def __init__(self, typed: str) -> None:
        given = _parameters(typed.strip())
        self.secrets = {key: each for key, each in given.items() if _SECRETS.search(key)}
        self.parameters = {key: each for key, each in given.items() if key not in self.secrets}

    @property
    def url(self) -> str:
        rest = dict(self.parameters)
        user, database = (quote(rest.pop(key, ""), safe="") for key in ("user", "dbname"))
        server = ""
        if re.fullmatch(r"[\w.-]+", rest.get("host", "")) and "," not in rest.get("port", ""):
            server = ":".join(filter(None, (rest.pop("host"), rest.pop("port", ""))))
        query = urlencode(sorted(rest.items()), safe="/", quote_via=quote)
        return f"postgresql://{user}{'@' * bool(user)}{server}/{database}{'?' * bool(query)}{query}"


def _parameters(typed: str) -> dict[str, str]:
    # libpq's complaints quote what they could not read, which may be a password.
    try:
        parsed = conninfo_to_dict(re.sub(r"(?i)^postgres(ql)?://", "postgresql://", typed))
    except (psycopg.Error, UnicodeError):
        parsed = {}
    found = {key: str(each) for key, each in parsed.items()}
    # A password with a bare @ or / in it spills into the parts after it.
    is_torn = "@" in found.get("host", "") + found.get("dbname", "")
    if not found or is_torn or not re.fullmatch(r"[0-9,]*", found.get("port", "")):
        message = f"That is not a PostgreSQL URL. One looks like {_EXAMPLE}."
        raise UsageError(f"{message} A password belongs in {PASSWORD_PLACES}.", "invalid_url")
    return found
