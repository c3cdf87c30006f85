"""Numbers in words, the same on the page and in the shell."""


def counted(count: int, one: str, several: str = "") -> str:
    """Such as `1 entity` or `2,048 entities`."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def percent(share: float) -> str:
    """Never rounded to a certainty that it is not."""
    if 0.999 < share < 1:
        return ">99.9%"
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{share:.1%}" if 0.95 < share < 1 or 0 < share < 0.01 else f"{share:.0%}"


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"
