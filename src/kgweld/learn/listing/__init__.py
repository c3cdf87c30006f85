"""The research models by name: each has its home under `models`, and a description."""
