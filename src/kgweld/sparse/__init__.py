"""Sparse matrices, their products for chosen pairs, and the search for the best few: never all pairs."""
