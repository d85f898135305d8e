"""What happened to a file or a project, and why."""
