"""Finding what texts said of an entity in a run folder."""

from collections.abc import Collection

import polars as pl

from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import EXTRACTED_FACTS

FACTS = pl.Schema(
    {
        **dict.fromkeys(("source", "document", "sentence", "subject", "predicate", "object"), pl.String),
        **dict.fromkeys(("subject_name", "predicate_name", "object_name"), pl.String),
        "is_link": pl.Boolean,
        **dict.fromkeys(("confidence", "probability"), pl.Float64),
        **dict.fromkeys(("status", "check", "reason"), pl.String),
    }
)


def extracted_facts(run: RunFolder, entities: Collection[str]) -> pl.DataFrame:
    """The facts from text that have one of these entities at either end."""
    if EXTRACTED_FACTS not in run.manifest["files"]:
        return FACTS.to_frame()
    iris = [run.manifest["entity_namespace"] + entity for entity in entities]
    return run.read(
        EXTRACTED_FACTS,
        lambda facts: facts.filter(pl.any_horizontal(pl.col("subject", "object").is_in(iris))),
    )


def facts_of_new_entity(run: RunFolder, given: str) -> pl.DataFrame:
    """The facts of an entity that only texts name, by its IRI or its name."""
    if EXTRACTED_FACTS not in run.manifest["files"]:
        return FACTS.to_frame()
    subject, object_ = (
        (pl.col(end) == given.strip("<>")) | (pl.col(f"{end}_name").str.to_lowercase() == given.lower())
        for end in ("subject", "object")
    )
    is_new = [~pl.col(end).str.starts_with(run.manifest["entity_namespace"]) for end in ("subject", "object")]
    wanted = (subject & is_new[0]) | (object_ & is_new[1] & pl.col("is_link"))
    return run.read(EXTRACTED_FACTS, lambda facts: facts.filter(wanted))
