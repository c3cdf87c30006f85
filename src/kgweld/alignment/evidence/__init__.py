"""The kinds of evidence that two nodes are one thing."""
