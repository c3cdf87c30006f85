"""What a text states, and whether that is admitted."""
