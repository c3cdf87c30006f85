"""Gradient descent for every network: the loop, its optimiser, its negatives and its checkpoints."""
