"""Bringing data into a home and taking it out."""
