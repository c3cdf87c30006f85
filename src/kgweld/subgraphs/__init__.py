"""Basic graph patterns, matched by joins of integer arrays on the CPU or a GPU."""
