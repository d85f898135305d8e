"""Wiring Onward into the agents, starting them, and checking that all is well."""
