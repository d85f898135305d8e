"""Search by keywords and by meaning, over history, memories and docs."""
