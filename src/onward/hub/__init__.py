"""A team's shared history on PostgreSQL. It is imported only by commands that use a hub."""

from importlib.util import find_spec

from onward.base.errors import OnwardError
from onward.base.extras import how_to_add

if not find_spec("psycopg"):
    raise OnwardError("missing_extra", f"A hub needs the extra `hub`. {how_to_add('hub')}")
