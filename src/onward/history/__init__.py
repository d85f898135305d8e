"""Sessions and their messages, read from the agents' own logs."""
