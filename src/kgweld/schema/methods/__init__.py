"""The published methods of schema matching, and their composition."""

from kgweld.schema.methods.catalogue import DEFAULT, METHODS

__all__ = ["DEFAULT", "METHODS"]
