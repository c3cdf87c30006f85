"""A light matcher that learns from a finished run, to place a few records among its entities.

The aligner learns from all records at once, which takes as long for one new record as for all. This one
imitates its answers, from an index that is quick to build. Lookups and updates use it.
"""
