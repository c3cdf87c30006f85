"""Why a fact follows, and what contradicts."""
