"""A team's hub. These need the extra `hub`."""

from typing import TYPE_CHECKING

from onward.api.base import Base

if TYPE_CHECKING:
    from onward.hub.membership import Grants
    from onward.hub.status import HubStatus


class HubMethods(Base):
    def init_hub(self, url: str) -> "HubStatus":
        """As the database's owner, make it a hub or migrate it. A home with no hub joins it."""
        from onward.hub.membership import initialise

        return initialise(self._caller, url)

    def grant_hub(self, role: str, *, url: str | None = None) -> "Grants":
        """Let a role read and add to this project. `url` is the owner's, if not the joined one."""
        from onward.hub.membership import set_grant

        return set_grant(self._caller, role, True, url)

    def revoke_hub(self, role: str, *, url: str | None = None) -> "Grants":
        """End a grant. What the role sent stays, and it can still withdraw that."""
        from onward.hub.membership import set_grant

        return set_grant(self._caller, role, False, url)

    def join_hub(self, url: str) -> "HubStatus":
        """Remember the hub, without any password. Nothing is sent."""
        from onward.hub.membership import join

        return join(self._caller, url)

    def hub_status(self) -> "HubStatus":
        """A hub that cannot be asked gives a warning and `error`, not a failure."""
        from onward.hub.status import status

        return status(self._caller)
