"""Readers of JSON and XML: records in a tree, flattened into cells."""
