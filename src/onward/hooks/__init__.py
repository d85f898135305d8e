"""`onward hook AGENT`. It is in the path of every prompt, so it imports little and cannot fail."""
