"""Models that answer by walking the graph, and show their paths."""
