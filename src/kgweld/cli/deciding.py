"""`decide` and `review`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import kgweld
from kgweld.cli.shell import say, working
from kgweld.errors import UsageError

Run = Annotated[Path, Argument(metavar="RUN", help="A folder that fuse wrote.")]

# Each word's argument of `kgweld.decide`, what follows it, and the fewest and most of those.
_WORDS = {
    "same": ("same", "RECORD RECORD...", 2, None),
    "different": ("different", "RECORD RECORD...", 2, None),
    "value": ("values", "ENTITY PROPERTY VALUE", 3, 3),
    "wrong-mapping": ("wrong_mappings", "SOURCE:TERM SOURCE:TERM", 2, 2),
    "undo": ("undo", "NUMBER...", 1, None),
}
_FORMS = "; ".join(f"{word} {form}" for word, (_, form, *_) in _WORDS.items())


def decide(
    run: Run,
    words: Annotated[
        list[str] | None,
        Argument(metavar="[DECISION]", help=f"{_FORMS}. A record is SOURCE:ID. With none, list the log."),
    ] = None,
    sheet: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A sheet from `kgweld review`, with answers.")
    ] = None,
    note: Annotated[str | None, Option(metavar="TEXT", help="Why, for the log.")] = None,
    by: Annotated[str | None, Option(metavar="NAME", help="Who decided (your login name).")] = None,
) -> None:
    """Correct a run, for every later fuse to obey and learn from.

    Example: kgweld decide out same crm:17 billing:4
    """
    with working(writes=bool(words or sheet)):
        result = kgweld.decide(run, sheet=sheet, by=by, note=note, **_arguments(words or []))
    say(result.summary())


def _arguments(words: list[str]) -> dict[str, Any]:
    if words in ([], ["list"]):
        return {}
    word, *rest = words
    if word not in _WORDS:
        raise UsageError(f'"{word}" is no decision. Use one of: {_FORMS}.')
    name, form, fewest, most = _WORDS[word]
    numbers = [text.removeprefix("#") for text in rest]
    if not fewest <= len(rest) <= (most or len(rest)) or (
        word == "undo" and not all(map(str.isdecimal, numbers))
    ):
        raise UsageError(f"Write: kgweld decide RUN {word} {form}. Put quotes around what has spaces.")
    return {name: [int(number) for number in numbers] if word == "undo" else [rest]}


def review(
    run: Run,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A sheet to answer in: .xlsx or .csv.")
    ] = None,
    limit: Annotated[int, Option(metavar="N", help="How many pairs, values and mappings, of each.")] = 50,
) -> None:
    """List the questions whose answers would teach a run most.

    Example: kgweld review out -o review.xlsx
    """
    with working(writes=output is not None):
        result = kgweld.review(run, output, limit=limit)
    say(result.summary())
