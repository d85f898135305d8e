"""What a command line does."""
