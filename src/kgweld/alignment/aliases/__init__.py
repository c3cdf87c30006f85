"""Graphs that call one thing by several names, as those drawn from text do: `Dr. Jordan Hayes`, `Hayes`.

Such a graph has no ids but its names, and its duplicates share no description, since each has the facts of
another passage. So the names propose pairs, and the graph says how far to believe each.
"""
