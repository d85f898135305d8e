"""Putting Onward into the agents' settings and the system's services, and checking that it is."""
