"""What history teaches, and bringing it up at the moment it helps."""
