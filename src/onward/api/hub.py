"""A team's hub. These need the extra `hub`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from onward.api.base import Base

if TYPE_CHECKING:
    from onward.hub.membership import Grants
    from onward.hub.push import Pushed, PushPlan
    from onward.hub.status import HubStatus
    from onward.hub.withholding import HeldBack, Left


class HubMethods(Base):
    def init_hub(self, url: str) -> "HubStatus":
        """As the database's owner, make it a hub or migrate it. A home with no hub joins it."""
        from onward.hub.membership import initialise

        return initialise(self._caller, url)

    def grant_hub(
        self, role: str, *, url: str | None = None, project: str | None = None
    ) -> "Grants":
        """Let a role read and add to a project, by default this one.

        `url` is the owner's, if this home joined under another role. `project` may be a remote.
        """
        from onward.hub.membership import set_grant

        return set_grant(self._caller, role, True, url, project)

    def revoke_hub(
        self, role: str, *, url: str | None = None, project: str | None = None
    ) -> "Grants":
        """End a grant. What the role sent stays, and it can still withdraw that."""
        from onward.hub.membership import set_grant

        return set_grant(self._caller, role, False, url, project)

    def join_hub(self, url: str) -> "HubStatus":
        """Remember the hub, without any password. Nothing is sent."""
        from onward.hub.membership import join

        return join(self._caller, url)

    def hub_status(self) -> "HubStatus":
        """A hub that cannot be asked gives a warning and `error`, not a failure."""
        from onward.hub.status import status

        return status(self._caller)

    def plan_hub_push(self) -> "PushPlan":
        """What a push of this project would send. Nothing is sent."""
        from onward.hub.push import plan

        return plan(self._caller)

    def push_hub(self, *, agree: bool = False) -> "Pushed":
        """Bring the hub up to date. A project's first push needs `agree`, which is remembered."""
        from onward.hub.push import push

        return push(self._caller, agree)

    def hold_from_hub(
        self, refs: str | Iterable[str] = (), *, tool_output: bool = False
    ) -> "HeldBack":
        """Keep back sessions, memories or this project's tool output, and withdraw what went."""
        from onward.hub.withholding import hold

        return hold(self._caller, [refs] if isinstance(refs, str) else refs, tool_output)

    def release_to_hub(
        self, refs: str | Iterable[str] = (), *, tool_output: bool = False
    ) -> "HeldBack":
        """Let the next push send what was held back."""
        from onward.hub.withholding import release

        return release(self._caller, [refs] if isinstance(refs, str) else refs, tool_output)

    def leave_hub(self, *, withdraw: bool = False) -> "Left":
        """Stop using the hub. `withdraw` deletes all that this role sent, from any machine."""
        from onward.hub.withholding import leave

        return leave(self._caller, withdraw)
