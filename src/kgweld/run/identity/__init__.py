"""Which entities of one run are those of another: lasting ids, redirects and changes."""
