"""Truth discovery on claims that stay with an engine that works in parts."""
