"""A team's hub.

These methods need the extra `hub`.
"""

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
        """Make a PostgreSQL database a team's hub, or upgrade its tables.

        Connect as the database's owner. This home also joins the hub if it has none yet.
        """
        from onward.hub.membership import initialise

        return initialise(self._caller, url)

    def grant_hub(
        self, role: str, *, url: str | None = None, project: str | None = None
    ) -> "Grants":
        """Let a database role read a project on the hub and add to it.

        `project` defaults to the current one, and may be a git remote. If this home joined under
        another role than the owner's, give the owner's connection as `url`.
        """
        from onward.hub.membership import set_grant

        return set_grant(self._caller, role, True, url, project)

    def revoke_hub(
        self, role: str, *, url: str | None = None, project: str | None = None
    ) -> "Grants":
        """End a role's access to a project. What it sent stays, and it can still withdraw that."""
        from onward.hub.membership import set_grant

        return set_grant(self._caller, role, False, url, project)

    def join_hub(self, url: str) -> "HubStatus":
        """Save the hub's address, without any password, in this home. Nothing is sent."""
        from onward.hub.membership import join

        return join(self._caller, url)

    def hub_status(self) -> "HubStatus":
        """Report on the hub that this home has joined.

        If the hub cannot be reached, this sets `error` and adds a warning instead of raising.
        """
        from onward.hub.status import status

        return status(self._caller)

    def plan_hub_push(self) -> "PushPlan":
        """Report what `push_hub` would send for this project, without sending it."""
        from onward.hub.push import plan

        return plan(self._caller)

    def push_hub(self, *, agree: bool = False) -> "Pushed":
        """Send what is new to the hub, and withdraw what should no longer be there.

        A project's first push needs `agree=True`, which is remembered.
        """
        from onward.hub.push import push

        return push(self._caller, agree)

    def hold_from_hub(
        self, refs: str | Iterable[str] = (), *, tool_output: bool = False
    ) -> "HeldBack":
        """Keep sessions, memories or this project's tool output off the hub.

        Whatever was sent of them already is withdrawn.
        """
        from onward.hub.withholding import hold

        return hold(self._caller, [refs] if isinstance(refs, str) else refs, tool_output)

    def release_to_hub(
        self, refs: str | Iterable[str] = (), *, tool_output: bool = False
    ) -> "HeldBack":
        """Let the next push send what was held back."""
        from onward.hub.withholding import release

        return release(self._caller, [refs] if isinstance(refs, str) else refs, tool_output)

    def leave_hub(self, *, withdraw: bool = False) -> "Left":
        """Stop using the hub. `withdraw` deletes all that your role sent, from any machine."""
        from onward.hub.withholding import leave

        return leave(self._caller, withdraw)
