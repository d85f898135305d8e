"""The handshake and the list of tools, answered before the SDK is loaded.

Loading it takes about a second, and Codex begins without the tools of a server that takes so long.
Only a plain opening is answered here. Anything else, and all that follows, is the SDK's.
"""

import sys
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, field

from onward.base.version import __version__
from onward.mcp import offer

# Room for the largest doc with every character escaped.
LONGEST_REQUEST = 64 * 1024 * 1024
_PREFIX = "io.modelcontextprotocol/"
# From this version on there is no handshake, and every message says who sends it.
_STATELESS = "2026-07-28"
_SERVER = {"name": "onward", "version": __version__}
_WELCOME: dict[str, Any] = {
    "capabilities": {
        "resources": {"listChanged": False, "subscribe": False},
        "tools": {"listChanged": False},
    },
    "instructions": offer.INSTRUCTIONS,
}
_ENVELOPE = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {f"{_PREFIX}serverInfo": _SERVER},
}


class Opening(NamedTuple):
    lines: list[bytes]
    """What was read, and the SDK has yet to hear."""
    is_initialized: bool
    """Whether the first of them is a handshake that has been answered."""


class _Client(Struct):
    name: str
    version: str


class _Terms(Struct, rename="camel"):
    protocol_version: Literal["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
    capabilities: dict[str, dict[str, Any]]
    client_info: _Client


class _Params(Struct):
    meta: dict[str, Any] = field(default_factory=dict, name="_meta")

    @property
    def is_stateless(self) -> bool:
        return self.meta.get(f"{_PREFIX}protocolVersion") == _STATELESS


class _Message(Struct, tag_field="method"):
    jsonrpc: Literal["2.0"]


class _Initialize(_Message, tag="initialize"):
    id: int | str
    params: _Terms


class _Initialized(_Message, tag="notifications/initialized"):
    pass


class _ListTools(_Message, tag="tools/list"):
    id: int | str
    params: _Params | None = None


class _Discover(_Message, tag="server/discover"):
    id: int | str
    params: _Params


_Expected = _Initialize | _Initialized | _ListTools | _Discover


def next_line() -> bytes:
    return sys.stdin.buffer.readline(LONGEST_REQUEST + 1)


def answer_opening(read_only: bool) -> Opening:
    lines: list[bytes] = []
    decoder: msgspec.json.Decoder[_Expected] = msgspec.json.Decoder(_Expected)

    def heard() -> _Expected | None:
        lines.append(next_line())
        try:
            return decoder.decode(lines[-1])
        except (ValueError, RecursionError):
            return None

    if isinstance(first := heard(), _Discover) and first.params.is_stateless:
        lines.pop()
        _reply(first.id, _WELCOME | _ENVELOPE | {"supportedVersions": [_STATELESS]})
        if isinstance(asked := heard(), _ListTools) and asked.params and asked.params.is_stateless:
            lines.pop()
            _reply(asked.id, offer.tool_list(read_only) | _ENVELOPE)
        return Opening(lines, False)
    if not isinstance(first, _Initialize):
        return Opening(lines, False)
    version = first.params.protocol_version
    _reply(first.id, _WELCOME | {"protocolVersion": version, "serverInfo": _SERVER})
    if isinstance(message := heard(), _Initialized):
        message = heard()
    if isinstance(message, _ListTools):
        lines.pop()
        _reply(message.id, offer.tool_list(read_only))
    return Opening(lines, True)


def _reply(request: int | str, result: dict[str, Any]) -> None:
    reply = {"jsonrpc": "2.0", "id": request, "result": result}
    sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")
    sys.stdout.buffer.flush()
