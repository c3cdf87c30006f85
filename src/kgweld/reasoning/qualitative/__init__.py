"""Qualitative time and space: path consistency over Allen and RCC-8 networks."""

from kgweld.reasoning.qualitative.calculi import ALLEN, CALCULI, RCC8, Calculus
from kgweld.reasoning.qualitative.consistency import Solution, solve
from kgweld.reasoning.qualitative.reading import Constraints, read_constraints

__all__ = ["ALLEN", "CALCULI", "RCC8", "Calculus", "Constraints", "Solution", "read_constraints", "solve"]
