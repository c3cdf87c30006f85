"""Rules: as they are written, and as they are run."""
