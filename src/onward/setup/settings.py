"""The settings in force, with what is known of each agent."""

import os

from msgspec import Struct

from onward.agents.registry import agents
from onward.history.discovery import checked_config, log_folders
from onward.home import config
from onward.home.caller import Caller
from onward.home.config import AgentSettings, Config


class AgentState(Struct):
    name: str
    label: str
    enabled: bool
    installed: bool
    can_continue: bool
    folders: list[str]
    """Where its logs are looked for."""


class Settings(Struct):
    file: str
    config: Config
    agents: list[AgentState]


def current(caller: Caller) -> Settings:
    states = [
        AgentState(
            name,
            agent.label,
            checked_config(caller.home).agents.get(name, AgentSettings()).enabled,
            agent.is_installed(),
            agent.program is not None,
            log_folders(caller, agent),
        )
        for name, agent in agents().items()
    ]
    return Settings(os.path.join(caller.home.path, config.FILE_NAME), caller.home.config, states)
