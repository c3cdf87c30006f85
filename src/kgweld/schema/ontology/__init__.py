"""Match the classes and properties that ontologies declare, by their names and their place."""

from kgweld.schema.ontology.matcher import holds_instances, match_declared

__all__ = ["holds_instances", "match_declared"]
