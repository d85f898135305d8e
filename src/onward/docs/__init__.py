"""Free-form files with branches.

A set is a bare repository in the home, and each worktree has a clone of it. They are not git's own
worktrees, which cannot safely share a branch.
"""
