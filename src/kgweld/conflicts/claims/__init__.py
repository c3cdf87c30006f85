"""From raw claims to typed and numbered ones, with the values that agree."""
