"""The first half of a job on an engine that works in parts: typing values, and linking records."""
