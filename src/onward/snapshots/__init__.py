"""Git and todo state at a moment."""
