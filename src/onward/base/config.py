"""`config.toml` in the home. Every setting is optional."""

import os
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from onward.base.errors import OnwardError

FILE_NAME = "config.toml"


class _Table(Struct, forbid_unknown_fields=True):
    pass


class AgentSettings(_Table):
    enabled: bool = True
    folders: list[str] = []
    """More places to look for its logs."""


class BriefSettings(_Table):
    # Hosts keep only a preview of more than 10,000 bytes.
    budget: Annotated[int, Meta(ge=50, le=2_000)] = 1_000
    """Tokens that a hook injects."""


class Config(_Table):
    discover: bool = True
    agents: dict[str, AgentSettings] = {}
    brief: BriefSettings = msgspec.field(default_factory=BriefSettings)


def load(home: str) -> Config:
    path = os.path.join(home, FILE_NAME)
    if not os.path.isfile(path):
        return Config()
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return msgspec.convert(_in_lower_case(tomllib.loads(file.read())), Config, strict=False)
    except (ValueError, RecursionError) as error:
        reason = str(error).replace("`$.", "`").replace("Object contains u", "U")
        raise OnwardError("invalid_config", f"{path}: {reason}.") from error


def _in_lower_case(value: object) -> object:
    if isinstance(value, dict):
        return {key.lower(): _in_lower_case(each) for key, each in value.items()}
    return value
