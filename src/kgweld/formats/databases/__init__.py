"""SQLite and PostgreSQL databases, as tables with the keys that they declare."""
