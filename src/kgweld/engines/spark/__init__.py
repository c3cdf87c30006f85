"""Spark as an engine. Only this package imports PySpark."""
