"""Search by meaning: models, vectors and their store."""
