"""`config.toml` in the home. Every setting is optional."""

import os
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from onward.base.errors import OnwardError
from onward.base.text import decoded

FILE_NAME = "config.toml"
DEFAULT_BUDGET = 1_000
UNFINISHED_BUDGET = 2_000
_LEAST_BUDGET = 50
_LARGEST_FILE = 1_000_000
_NOT_ABOUT_LOGS = ("brief", "recall", "mcp", "search", "embedding", "sync", "hub", "daemon")
_CHOICES = {"fusion", "provider"}


class _Table(Struct, forbid_unknown_fields=True):
    pass


class AgentSettings(_Table):
    enabled: bool = True
    folders: list[str] = []
    """More places to look for its logs."""


class BriefSettings(_Table):
    # Hosts keep only a preview of more than 10,000 bytes.
    budget: Annotated[int, Meta(ge=0, le=2_000)] | None = None
    """Tokens that a hook injects. By default it suits the work, and with 0 there is no brief."""

    def __post_init__(self) -> None:
        if self.budget and self.budget < _LEAST_BUDGET:
            raise ValueError(f"Expected a budget of 0 or at least {_LEAST_BUDGET}")


class RecallSettings(_Table):
    prompts: bool = True
    """Whether a hook adds earlier work that bears on a prompt."""
    failures: bool = True
    """Whether a hook adds the known fix when a command fails."""


class SearchSettings(_Table):
    fusion: Literal["weighted", "rrf"] = "weighted"
    threshold: Annotated[float, Meta(ge=-1, le=1)] | None = None
    """The least similarity of a hit that shares no word. By default it suits the model."""


class EmbeddingSettings(_Table):
    provider: Literal["onnx", "ollama", "openai", "none"] = "onnx"
    model: str = ""
    """A hub name or a folder; for an endpoint, the name that it knows the model by."""
    url: str = ""
    allow_remote: bool = False
    """Must be set for a URL that is not loopback, since text then leaves the machine."""
    api_key_env: str = ""
    """The name of the variable that holds the endpoint's key."""
    query_prefix: str = ""
    text_prefix: str = ""


class SyncSettings(_Table):
    remote: str = ""
    machine: str = ""
    """What the other machines call this one."""
    history: bool = False
    only: list[str] = []
    auto: bool = False
    interval: Annotated[float, Meta(ge=1, le=86_400)] = 120
    """Seconds between the daemon's syncs."""


class HubSettings(_Table):
    url: str = ""
    """With the role, and never a password."""


class McpSettings(_Table):
    all_projects: bool | None = None
    """Whether an agent may look beyond its own project. Unset, it may not, and `setup` asks."""


class DaemonSettings(_Table):
    on_demand: bool | None = None
    """Whether hooks start the daemon. Unset, they do not, and `setup` asks."""
    idle_minutes: Annotated[float, Meta(gt=0)] = 30
    """How long one that a hook started stays without a request."""


class Config(_Table):
    discover: bool = True
    agents: dict[str, AgentSettings] = {}
    brief: BriefSettings = msgspec.field(default_factory=BriefSettings)
    recall: RecallSettings = msgspec.field(default_factory=RecallSettings)
    mcp: McpSettings = msgspec.field(default_factory=McpSettings)
    search: SearchSettings = msgspec.field(default_factory=SearchSettings)
    embedding: EmbeddingSettings = msgspec.field(default_factory=EmbeddingSettings)
    sync: SyncSettings = msgspec.field(default_factory=SyncSettings)
    hub: HubSettings = msgspec.field(default_factory=HubSettings)
    daemon: DaemonSettings = msgspec.field(default_factory=DaemonSettings)


def load(home: str, only_logs: bool = False) -> Config:
    """`only_logs` passes over the tables that have no say in which logs are read."""
    path = os.path.join(home, FILE_NAME)
    if not os.path.isfile(path):
        return Config()
    with open(path, "rb") as file:
        if len(data := file.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
            raise OnwardError(
                "invalid_config", f"{path} can be at most {_LARGEST_FILE // 10**6} MB."
            )
    return parse(decoded(data, path, "invalid_config").replace("\r\n", "\n"), path, only_logs)


def parse(text: str, path: str, only_logs: bool = False) -> Config:
    import tomllib

    try:
        tables = tomllib.loads(text).items()
        kept = {key: each for key, each in tables if not (only_logs and key in _NOT_ABOUT_LOGS)}
        return msgspec.convert(_in_lower_case(kept), Config, strict=False)
    except (ValueError, RecursionError) as error:
        reason = str(error).replace("`$.", "`").replace("Object contains u", "U")
        raise OnwardError("invalid_config", f"{path}: {reason}.") from error


def _in_lower_case(value: object) -> object:
    if isinstance(value, dict):
        lowered = {key.lower(): _in_lower_case(each) for key, each in value.items()}
        return lowered | {key: str(lowered[key]).lower() for key in _CHOICES & lowered.keys()}
    return value
