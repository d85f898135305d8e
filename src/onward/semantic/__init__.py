"""Vectors for search by meaning. They are derived, and no hook imports this."""
