"""Cline."""

from onward.agents.contract import Agent


class Cline(Agent):
    name = "cline"
    label = "Cline"
