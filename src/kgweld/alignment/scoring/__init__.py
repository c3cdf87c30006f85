"""From evidence to probabilities, ranks and clusters."""
