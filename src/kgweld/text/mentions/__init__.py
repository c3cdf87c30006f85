"""What a text names: things in the graph, new ones, and values."""
