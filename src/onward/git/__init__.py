"""Calls to git, and what a checkout's own files say."""
