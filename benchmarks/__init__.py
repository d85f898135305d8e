"""Measurements of recall and speed, through the public interface. They are not tests."""
