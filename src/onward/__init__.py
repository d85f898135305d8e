"""Carry on in any coding agent: handoffs, search and memory from the logs on your machine."""

from onward.base.version import __version__

__all__ = ["Onward", "OnwardError", "__version__"]

# Hooks import this package on every turn, so it loads nothing, `typing` included, until asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from onward.api import Onward
    from onward.base.errors import OnwardError
else:

    def __getattr__(name):
        from importlib import import_module

        homes = {"Onward": "onward.api", "OnwardError": "onward.base.errors"}
        if name not in homes:
            raise AttributeError(f"module 'onward' has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)
