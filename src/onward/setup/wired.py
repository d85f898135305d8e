"""How far each agent is wired."""

from collections.abc import Iterator

from msgspec import Struct

from onward.agents.contract import Agent
from onward.agents.registry import agents
from onward.setup import installer
from onward.setup.checks import ADVICE, OK, PROBLEM, Check


class WiringState(Struct):
    name: str
    label: str
    installed: bool
    wired: bool
    """Whether its settings name Onward, so that there is something to remove."""
    complete: bool
    """Whether `setup` would change nothing."""
    check: Check
    """What `doctor` says of it."""


def states(home: str) -> Iterator[WiringState]:
    """Of the agents that have anything to set up."""
    return filter(None, (state_of(agent, home) for agent in agents().values()))


def state_of(agent: Agent, home: str) -> WiringState | None:
    wiring = installer.wiring_of(agent, home)
    if not wiring.pieces:
        return None
    fix = f"onward setup --agent {agent.name}"
    changes = installer.Installer(home).run([agent.name], dry_run=True).changes
    pending = [each for each in changes if each.action != "unchanged"]
    wired = [piece for piece in (*wiring.pieces, *wiring.misplaced) if installer.is_wired(piece)]
    # Agents share a skill, so that alone says nothing of this one.
    is_wired = any(piece.part != "skill" for piece in wired)
    if refused := [each for each in pending if each.reason]:
        check = Check(agent.label, PROBLEM, f"Mend {refused[0].file}: {refused[0].reason}.", fix)
    elif not is_wired:
        check = Check(agent.label, ADVICE, "Not set up.", fix)
    elif outdated := [each.file for each in pending if each.file in {it.file for it in wired}]:
        detail = f"{outdated[0]} is out of date, or calls another copy of Onward."
        check = Check(agent.label, PROBLEM, detail, fix)
    elif pending:
        parts = ", ".join(part for each in pending for part in each.parts)
        check = Check(agent.label, ADVICE, f"Missing: {parts}.", fix)
    elif agent.distrusts_hooks():
        check = Check(agent.label, ADVICE, wiring.left_to_user["hooks"], agent.program)
    else:
        check = Check(agent.label, OK, "Set up.")
    return WiringState(agent.name, agent.label, agent.is_installed(), is_wired, not pending, check)
