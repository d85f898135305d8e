"""The handshake and the list of tools, answered before the SDK is loaded.

Loading it takes about a second, and Codex begins without the tools of a server that takes so long.
Only a plain opening is answered here. Anything else, and all that follows, is the SDK's.
"""

import sys
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from onward.base.version import __version__
from onward.mcp import offer

# Room for the largest doc with every character escaped.
LONGEST_REQUEST = 64 * 1024 * 1024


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


class _Message(Struct, tag_field="method"):
    jsonrpc: Literal["2.0"]


class _Initialize(_Message, tag="initialize"):
    id: int | str
    params: _Terms


class _Initialized(_Message, tag="notifications/initialized"):
    pass


class _ListTools(_Message, tag="tools/list"):
    id: int | str


_Expected = _Initialize | _Initialized | _ListTools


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

    if not isinstance(first := heard(), _Initialize):
        return Opening(lines, False)
    _reply(first.id, _welcome(first.params.protocol_version))
    if isinstance(message := heard(), _Initialized):
        message = heard()
    if isinstance(message, _ListTools):
        lines.pop()
        _reply(message.id, offer.tool_list(read_only))
    return Opening(lines, True)


def _welcome(protocol_version: str) -> dict[str, Any]:
    return {
        "protocolVersion": protocol_version,
        "capabilities": {
            "resources": {"listChanged": False, "subscribe": False},
            "tools": {"listChanged": False},
        },
        "serverInfo": {"name": "onward", "version": __version__},
        "instructions": offer.INSTRUCTIONS,
    }


def _reply(request: int | str, result: dict[str, Any]) -> None:
    reply = {"jsonrpc": "2.0", "id": request, "result": result}
    sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")
    sys.stdout.buffer.flush()
