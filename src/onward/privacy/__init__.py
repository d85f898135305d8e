"""Erasing, hiding, masking secrets, and keeping each project's text apart."""
