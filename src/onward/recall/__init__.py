"""What combines the kinds of context: search, handoffs, briefs and explanations."""
