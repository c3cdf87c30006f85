"""`match`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Config, Seeds, TextModel
from kgweld.cli.shell import say, working


def match(
    a: Annotated[str, Argument(metavar="A", help="A table, graph or ontology.")],
    b: Annotated[str, Argument(metavar="B", help="The one to match it with.")],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="FILE", help="Ends in .sssom.tsv, or .rdf for the Alignment API."),
    ],
    seeds: Seeds = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="How to match: see `kgweld methods` (weld).")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="The confidence that a mapping needs. Each method has its own."),
    ] = None,
    config: Config = None,
    wordnet: Annotated[
        Path | None, Option(metavar="DIR", help="Use WordNet's database, such as /usr/share/wordnet.")
    ] = None,
    background: Annotated[
        list[str] | None,
        Option(metavar="ONTOLOGY", help="Use a third ontology's synonyms and hierarchy. May be repeated."),
    ] = None,
    text_model: TextModel = None,
    corpus: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Text, for the methods that read it. May be repeated.")
    ] = None,
) -> None:
    """Find which classes, properties and columns mean the same.

    Example: kgweld match a.owl b.owl -o mappings.sssom.tsv
    """
    with working(writes=True):
        result = kgweld.match(
            a,
            b,
            output,
            seeds=seeds,
            method=method,
            threshold=threshold,
            config=config,
            wordnet=wordnet,
            background=background,
            text_model=text_model,
            corpus=corpus,
        )
    say(f"{result.summary()}\nWrote {output}.")
