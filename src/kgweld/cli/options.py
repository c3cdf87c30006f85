"""The options that several verbs share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Sources = Annotated[
    list[str],
    Argument(
        metavar="SOURCE...",
        help="A file, a folder of files that form one source, or a database's URL. NAME=PATH names it.",
    ),
]
Seeds = Annotated[
    Path | None,
    Option(metavar="FILE", help="Pairs known to be the same: CSV, owl:sameAs, SSSOM or Alignment API."),
]
Config = Annotated[
    Path | None, Option(metavar="FILE", help="Settings, as in the kgweld.toml that fuse writes.")
]
Method = Annotated[str, Option(metavar="NAME", help="How to resolve: see `kgweld methods`.")]
MinProbability = Annotated[
    float | None,
    Option(
        metavar="P", help="Join records only when at least this sure (0.5). Higher: fewer wrong, more missed."
    ),
]
Hide = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN", help="Do not use this shared key, and score the result against it. May be repeated."
    ),
]
TextModel = Annotated[
    str | None,
    Option(
        metavar="NAME", help="Add a sentence encoder's evidence. Needs kgweld[text], and may download it."
    ),
]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Set malformed rows aside instead of stopping.")]
Device = Annotated[
    str, Option(metavar="auto|cpu|cuda", help="Where a model runs. auto takes a GPU if there is one.")
]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Change a setting of the method or model. May be repeated."),
]
Engine = Annotated[
    str, Option(metavar="local|spark", help="Where the job runs. spark needs kgweld[spark] and Java.")
]
Master = Annotated[str | None, Option(metavar="URL", help="Spark's master. Leave it out under spark-submit.")]
MemoryLimit = Annotated[
    str | None, Option(metavar="SIZE", help="Work in parts, to stay under this much memory: 4GB, say.")
]


def changed(changes: list[str] | None) -> dict[str, str]:
    """What was given as `Changes`."""
    return {name: value for name, _, value in (change.partition("=") for change in changes or ())}
