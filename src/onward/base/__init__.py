"""What every part needs. Nothing here knows about a kind of context."""
