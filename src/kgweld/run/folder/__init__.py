"""A run's folder: which files it has, and how they are replaced and read."""
