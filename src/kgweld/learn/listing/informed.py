"""Name: (home under `models`, description)."""

LISTED: dict[str, tuple[str, str]] = {}
