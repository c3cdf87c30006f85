"""What the path models share: a graph to walk, a search, policies, formulas and pooling."""
