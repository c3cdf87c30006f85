"""What both formats of mappings are read into."""

from kgweld.formats.files import File

# Left, right, relation, confidence, line and scale.
Cell = tuple[str, str, str, float | None, int, float | None]


def read_confidence(text: str | None, file: File, line: int) -> float | None:
    try:
        return float(text.replace(",", ".")) if text and text.strip() else None
    except ValueError:
        raise file.error(f'the confidence "{text}" is not a number.', "Give one from 0 to 1.", line) from None
