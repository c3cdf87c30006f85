"""SPARQL over sources and finished runs."""
