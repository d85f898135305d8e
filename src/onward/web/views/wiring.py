"""Wiring and unwiring an agent, after its user has seen the change."""

import msgspec
from starlette.responses import Response

from onward.agents.registry import label
from onward.base.errors import OnwardError
from onward.base.hashes import stable_id
from onward.setup.installer import Setup
from onward.web.visit import Visit


def _setup(visit: Visit, dry_run: bool) -> Setup:
    return visit.onward.setup([visit.ref], remove=bool(visit.get("remove")), dry_run=dry_run)


def _fingerprint(plan: Setup) -> str:
    return stable_id(msgspec.json.encode(plan.changes).decode())


def preview(visit: Visit) -> Response:
    plan = _setup(visit, dry_run=True)
    changes = [each for each in plan.changes if each.action != "unchanged"]
    return visit.page(
        "wiring_change",
        agent=plan.agents[0],
        removes=bool(visit.get("remove")),
        changes=changes,
        pending=[each for each in changes if not each.reason],
        step=plan.left_to_you.get(plan.agents[0]),
        seen=_fingerprint(plan),
    )


def apply(visit: Visit) -> Response:
    if visit.get("seen") != _fingerprint(_setup(visit, dry_run=True)):
        message = "The agent's files have changed since this was shown. Reload to see the change."
        raise OnwardError("conflict", message)
    done = _setup(visit, dry_run=False)
    remarks = [f"Left as it was: {it.file}: {it.reason}." for it in done.changes if it.reason]
    remarks += [f"{label(name)}: {step}" for name, step in done.left_to_you.items()]
    return visit.done(visit.url("/settings"), *remarks)
