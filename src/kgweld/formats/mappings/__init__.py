"""Files of mappings between terms."""
