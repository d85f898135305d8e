"""The tools and resources over stdio."""

from onward.mcp.offer import Settings
from onward.mcp.opening import answer_opening

__all__ = ["Settings", "serve"]


def serve(settings: Settings) -> None:
    opening = answer_opening(settings.read_only)

    from onward.mcp.session import carry_on

    carry_on(settings, opening)
