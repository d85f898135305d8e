"""The brief: the handoff and the memories, within a budget."""
