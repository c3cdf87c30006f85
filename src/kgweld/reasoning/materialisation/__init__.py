"""Deriving all that follows, and taking it back."""
