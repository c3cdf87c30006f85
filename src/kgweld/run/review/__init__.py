"""The questions that a run has for people, and the sheet on which they answer."""

from kgweld.run.review.queue import read_queue

__all__ = ["read_queue"]
