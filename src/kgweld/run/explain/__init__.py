"""Finding things in a finished run, and saying why they are so."""
