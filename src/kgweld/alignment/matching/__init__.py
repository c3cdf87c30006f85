"""The default method's comparison of two sides, or of one with itself."""
