"""Reading, reasoning and resolving on an engine that works in parts."""
