"""From tables to statements: ids for rows, and links between them."""
