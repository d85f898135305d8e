"""Short, curated, typed facts and todos."""
