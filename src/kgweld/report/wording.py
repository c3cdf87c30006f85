"""Numbers in words, the same on the page and in the shell."""

LONGEST_VALUE = 100


def counted(count: int, one: str, several: str = "") -> str:
    """Such as `1 entity` or `2,048 entities`."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def percent(share: float, digits: int = 0) -> str:
    """Never rounded to a certainty that it is not."""
    step = 10.0 ** -(digits + 2)
    if 1 - step < share < 1:
        return f">{1 - step:.{digits}%}"
    return f"<{step:.{digits}%}" if 0 < share < step else f"{share:.{digits}%}"


def estimate(share: float) -> str:
    """An estimate is never shown as a certainty."""
    return percent(min(share, 0.9999), 1)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest] + "…"


def inline(text: str, longest: int = LONGEST_VALUE) -> str:
    return shortened(" ".join(text.split()), longest)
