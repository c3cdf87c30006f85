"""Which records are one thing."""

from kgweld.alignment.aligner import align_records
from kgweld.alignment.result import Alignment

__all__ = ["Alignment", "align_records"]
