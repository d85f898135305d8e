import click

from onward.agents.registry import label
from onward.api import Onward
from onward.base import times
from onward.base.text import counted, one_line
from onward.cli import output
from onward.cli.options import open_onward, reporting
from onward.present.facts import spaced
from onward.setup.overview import AgentStatus, Status


@click.command()
@reporting
def status() -> None:
    """Show what is stored for this project, and the agents' usage limits."""
    onward = open_onward()
    output.report(onward.status(), lambda found: _print(onward, found))


def _print(onward: Onward, found: Status) -> None:
    project = found.project + " (excluded: its logs are not read)" * found.excluded
    stale = found.stale_memories and f"{found.stale_memories:,} stale"
    kept = counted(found.memories, "memory", "memories"), counted(found.open_todos, "open todo")
    rows: list[list[object]] = [
        ["Project", project],
        ["Folder", found.root],
        ["History", f"{counted(found.sessions, 'session')}, {counted(found.messages, 'message')}"],
        ["Memory", output.joined(*kept, stale, gap=", ")],
    ]
    if last := found.last_session:
        ending = f"{spaced(last.ended)} {times.ago(last.updated_at)}"
        rows.append(
            ["Latest", output.joined(output.short(last.ref), ending, one_line(last.title, 50))]
        )
    rows.append(["Home", f"{found.home} ({found.size / 1e6:,.1f} MB)"])
    if found.daemon and (found.daemon.running or found.daemon.allowed):
        rows.append(["Daemon", found.daemon.summary.removesuffix(".")])
    rows += [[label(each.agent), _totals(each)] for each in found.agents]
    rows += [["Limit", f"{label(each.agent)}: {each.summary}"] for each in found.limits]
    output.table([output.dim(name), value] for name, value in rows)
    output.warn([each for each in found.warnings if each not in onward.warnings])


def _totals(agent: AgentStatus) -> str:
    if not (agent.logs or agent.sessions):
        return "no logs found"
    text = (
        f"{counted(agent.sessions, 'session')} in all projects, from {counted(agent.logs, 'log')}"
    )
    if agent.logs_gone:
        text += f" and {agent.logs_gone:,} since deleted"
    return text + (f"; it {agent.retention}, Onward keeps them" if agent.retention else "")
