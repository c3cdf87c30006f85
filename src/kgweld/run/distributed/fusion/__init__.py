"""`fuse` for data that no one process can hold: on Spark, or within a limit on memory.

What must be the same everywhere is settled on a sample. The usual stages then run on each range of entities.
"""
