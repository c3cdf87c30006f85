"""What sharpens a value's probability, and what is kept of it."""
