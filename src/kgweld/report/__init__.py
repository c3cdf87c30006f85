"""One offline page for a person who must decide whether to trust a run."""

from kgweld.report.page import render_report
from kgweld.report.subject import Subject

__all__ = ["Subject", "render_report"]
