"""The published methods that need no torch, and what all published methods share."""
