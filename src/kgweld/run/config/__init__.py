"""What a user can say about a job, and kgweld.toml, where it is kept."""
