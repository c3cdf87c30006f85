"""Side information: what a graph says of its entities besides their links."""
