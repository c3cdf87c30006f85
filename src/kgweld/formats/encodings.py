"""Which encoding a text is in."""

# What Windows, the Mac and DOS save text as.
LEGACY = (
    *(f"cp{number}" for number in (*range(1250, 1259), 850, 866, 874, 932, 949)),
    *("mac-roman", "koi8-r", "euc-jp", "gb18030", "big5"),
)
UNICODE = ("utf-8-sig", *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")))
# Tables mix the names of many languages, which leaves chardet's scores nearly even. Then the usual wins.
ODDS = {"windows-1252": 1.2, "windows-1257": 0.9}


def is_utf8(data: bytes) -> bool:
    """UTF-16 and UTF-32 without a mark would pass as UTF-8, but for the zeros they start with."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in data[:2]


def detect_encoding(data: bytes) -> str:
    """Text that is UTF-8 but for a few bytes is UTF-8 with faults: any other reading garbles all of it."""
    if is_utf8(data) or _is_mostly_utf8(data):
        return "utf-8"
    import chardet

    found = chardet.detect_all(
        data, ignore_threshold=True, max_bytes=len(data), include_encodings=LEGACY + UNICODE
    )
    best = max(found, key=lambda own: own["confidence"] * ODDS.get((own["encoding"] or "").lower(), 1))
    return (best["encoding"] or "utf-8").lower()


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode(errors="ignore")
    return 0 < len(data) - len(text.encode()) <= len(text) - len(text.encode("ascii", "ignore"))
