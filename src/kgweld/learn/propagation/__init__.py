"""The parts of the `propagation` model: the edges that a query follows, and what passes along them."""
