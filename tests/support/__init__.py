"""Helpers for the tests: log writers, git repositories and the real command."""
