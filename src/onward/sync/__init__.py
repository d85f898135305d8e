"""Carrying a home between machines through a git remote.

What to send is told by comparing the home with the remote's files, and never from a record of past
syncs. So a kill, a restored backup or an emptied remote needs no repair.
"""
