"""The published methods that align entities by embedding them."""
