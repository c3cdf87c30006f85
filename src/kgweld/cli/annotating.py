"""`annotate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgweld
from kgweld.cli.options import Config, SkipBadRows, TextModel
from kgweld.cli.shell import say, working


def annotate(
    graph: Annotated[str, Argument(metavar="GRAPH", help="A source, an ontology, or a run folder.")],
    texts: Annotated[
        list[str],
        Argument(
            metavar="TEXT...", help="Plain text, Markdown, HTML, JSON Lines with id and text, or a folder."
        ),
    ],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The mentions and facts, as JSON Lines.")
    ],
    examples: Annotated[
        Path | None, Option(metavar="FILE", help="Facts to learn from: subject, predicate, object, sentence.")
    ] = None,
    triples: Annotated[
        Path | None,
        Option(metavar="FILE", help="Facts extracted elsewhere, to verify. Has the columns of --examples."),
    ] = None,
    min_probability: Annotated[
        float | None, Option(metavar="P", help="Admit a fact only when at least this sure (0.5).")
    ] = None,
    reasons: Annotated[
        bool, Option("--reasons", help="Also write why each rejected fact was rejected.")
    ] = False,
    text_model: TextModel = None,
    entity_model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Find names with a named-entity model. Needs kgweld[text], and may download it.",
        ),
    ] = None,
    base_iri: Annotated[str | None, Option(metavar="IRI", help="The start of new entities' IRIs.")] = None,
    config: Config = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Link texts to a graph, and draw facts from them.

    Example: kgweld annotate out news/ -o found.jsonl
    """
    with working(writes=True):
        result = kgweld.annotate(
            graph,
            texts,
            output,
            examples=examples,
            triples=triples,
            min_probability=min_probability,
            reasons=reasons,
            text_model=text_model,
            entity_model=entity_model,
            base_iri=base_iri,
            config=config,
            skip_bad_rows=skip_bad_rows or None,
        )
    say(result.summary())
