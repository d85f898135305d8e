"""Aider."""

from onward.agents.contract import Agent


class Aider(Agent):
    name = "aider"
    label = "Aider"
