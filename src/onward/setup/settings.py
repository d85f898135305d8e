"""The settings in force, with what is known of each agent."""

import os

from msgspec import Struct

from onward.agents.registry import agents
from onward.home import config
from onward.home.config import AgentSettings, Config
from onward.stores import Stores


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


def current(stores: Stores) -> Settings:
    states = [
        AgentState(
            name,
            agent.label,
            stores.config.agents.get(name, AgentSettings()).enabled,
            agent.is_installed(),
            agent.program is not None,
            stores.log_folders(agent),
        )
        for name, agent in agents().items()
    ]
    return Settings(os.path.join(stores.home, config.FILE_NAME), stores.config, states)
