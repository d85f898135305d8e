"""The version, kept here so that no package has to import the top one for it."""

__version__ = "0.2.0"
