"""How text becomes terms, queries and short extracts."""
