"""A closure whose terms and facts stay with an engine that works in parts."""
