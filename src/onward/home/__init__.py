"""The home: its folder, config, databases, projects and locks."""
