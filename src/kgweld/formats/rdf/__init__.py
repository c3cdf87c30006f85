"""Readers of RDF and OWL."""
