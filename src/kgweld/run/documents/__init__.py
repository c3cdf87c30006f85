"""Text among a job's sources: it is read against the fused graph, and what it says is kept apart."""
