"""The models, a module for each. `learn.catalogue` finds them by name."""
