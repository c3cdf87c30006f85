"""How far each source can be trusted, and which copy others."""
