"""Match the classes and properties that ontologies declare, by their names and their place."""

from kgweld.schema.ontology.instances import holds_instances

__all__ = ["holds_instances"]
