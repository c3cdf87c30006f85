"""Terms, literals and facts, as the reasoner holds them."""
