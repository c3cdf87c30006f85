"""Bringing a run up to date by fusing again only what a change touches."""


class FullRunNeeded(Exception):
    """An update could be wrong. The message says why, to follow "because"."""
