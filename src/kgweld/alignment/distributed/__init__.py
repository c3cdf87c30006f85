"""Alignment in overlapping parts, for sources that one process cannot hold."""
