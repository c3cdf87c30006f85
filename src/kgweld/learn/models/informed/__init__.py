"""Models that learn from literals, texts, types and rules as well as from links."""
