"""Files of text as passages, tokens and sentences."""
