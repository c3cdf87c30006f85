"""Jobs on an engine that works in parts: Spark, or one process within a limit on memory."""
