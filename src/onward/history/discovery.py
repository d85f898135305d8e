"""Finding the agents' logs, and catching up on them before a read."""

import os
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import partial

from onward.agents.contract import Agent
from onward.agents.plugins import plugins
from onward.agents.registry import agent_name, agents
from onward.base.errors import OnwardError
from onward.history import ingest, sources
from onward.history.changes import Changes, find_changes
from onward.home import intents
from onward.home.caller import Caller
from onward.home.config import FILE_NAME, AgentSettings, Config
from onward.home.folder import Home
from onward.home.location import absolute


def checked_config(home: Home) -> Config:
    """The config with each agent under its own name. An unknown agent is an error."""
    config = home.config
    config.agents = {agent_name(name): each for name, each in config.agents.items()}
    if unknown := config.agents.keys() - agents().keys():
        message = f"Unknown agent {min(unknown)!r}. Choose from: {', '.join(agents())}."
        raise OnwardError("invalid_config", f"{home.path}/{FILE_NAME}: {message}")
    return config


def _settings(home: Home, agent: Agent) -> AgentSettings:
    return checked_config(home).agents.get(agent.name, AgentSettings())


def _discovers(caller: Caller, agent: Agent) -> bool:
    return caller.discover and caller.home.config.discover and _settings(caller.home, agent).enabled


def log_folders(caller: Caller, agent: Agent) -> list[str]:
    settings = _settings(caller.home, agent)
    named = [absolute(each, caller.home.path) for each in settings.folders if settings.enabled]
    added = [each for folder in named for each in agent.log_folders_in(folder)]
    return agent.log_folders() + added if _discovers(caller, agent) else added


def _find_logs(caller: Caller, agent: Agent) -> Iterable[str] | None:
    if not _settings(caller.home, agent).enabled:
        return None
    found = [log for folder in log_folders(caller, agent) for log in agent.logs_in(folder)]
    if not _discovers(caller, agent):
        return found
    if type(agent).logs_in_projects is not Agent.logs_in_projects:
        roots = {caller.place.worktree, *caller.home.projects.worktrees()} - {""}
        found += agent.logs_in_projects(sorted(roots))
    mentioned = caller.mentioned_logs.get(agent.name, "")
    if os.path.isabs(mentioned) and mentioned.endswith(".jsonl"):
        found.append(mentioned)
    return found


def changes_for(caller: Caller) -> Changes:
    return find_changes(caller.home.history, agents().values(), partial(_find_logs, caller))


def catch_up(caller: Caller, changes: Changes | None = None) -> bool:
    """Read changed logs for as long as the caller will wait. True if anything was read."""
    home, changes = caller.home, changes or changes_for(caller)
    tally = ingest.catch_up(home.history, home.projects, changes, caller.catch_up_seconds)
    home.reach.refresh()
    if tally.warnings and home.reach.is_confined:
        # They name logs, which may be any project's.
        tally.warnings = ["A log could not be read. The user can see why with `onward sources`."]
    caller.warn(*plugins().problems, *tally.warnings)
    caller.follow_checkouts()
    caller.note_behind(tally.behind)
    return bool(tally.logs or tally.messages)


def read_backlog(caller: Caller, wait: Callable[[float], bool]) -> None:
    """For the background, after `catch_up`. `wait` sleeps, and returns whether to stop."""
    home, finder = caller.home, partial(_find_logs, caller)
    ingest.read_backlog(home.history, home.projects, finder, wait, caller.behind)


def read_all(
    caller: Caller,
    path: str | os.PathLike[str] | None = None,
    agent: str | None = None,
    rebuild: bool = False,
    progress: ingest.Progress | None = None,
) -> ingest.IngestReport:
    """Every changed log, or those at `path`, however long that takes."""
    rebuilding = intents.recorded(caller.home.path, intents.Intent(intents.REBUILD))
    with rebuilding if rebuild else nullcontext():
        report = ingest.ingest(
            caller.home.history,
            caller.home.projects,
            partial(_find_logs, caller),
            path=absolute(path, caller.cwd) if path else None,
            agent=agent,
            rebuild=rebuild,
            progress=progress,
        )
    caller.follow_checkouts()
    if not (path or agent):
        caller.note_behind(0)
    return report


def sources_of(home: Home, agent: str | None) -> list[sources.Source]:
    found = sources.listing(home.history)
    if home.reach.is_confined:
        # A log that gave no session within reach may be any project's.
        found = [each for each in found if each.sessions]
    return [each for each in found if not agent or each.agent == agent_name(agent)]
