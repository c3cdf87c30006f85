"""A run held in memory and indexed, so that one can look around in it without waiting."""
