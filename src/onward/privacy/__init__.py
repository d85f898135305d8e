"""Erasing, hiding, masking secrets, and keeping each project's text apart."""

from onward.home.caller import Caller


def refile(caller: Caller) -> None:
    """Given to every `Caller`. It is seldom needed, so its code is loaded only then."""
    from onward.privacy.departures import settle

    settle(caller)
