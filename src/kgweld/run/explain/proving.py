"""Why a fact follows, for terms as people type them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats.rdf.ntriples import PLAIN_LITERAL, describe
from kgweld.graph import Kind
from kgweld.graph.vocabulary import TYPE
from kgweld.reasoning import Proof
from kgweld.reasoning.facts.terms import Terms
from kgweld.run.explain.lookup import MOST_CHOICES
from kgweld.run.folder.output import PathLike
from kgweld.run.query.dataset import Dataset


def prove(
    dataset: Dataset, fact: Sequence[str], rules: PathLike | None, profile: str
) -> tuple[Proof | None, str]:
    """The proof, if there is one, and what to tell the user."""
    if isinstance(fact, str) or len(fact) != 3:
        raise UsageError("A fact is three terms: a subject, a predicate and an object.")
    closure = dataset.closure(rules, profile, traced=True)
    subject, predicate, object_ = map(str, fact)
    typed = subject, f"<{TYPE}>" if predicate == "a" else predicate, object_
    ids = [_find(dataset, closure.terms, term) for term in typed]
    if (proof := closure.prove(*ids)) is None:
        return None, f"This does not follow: {' '.join(closure.terms.spell(pl.Series(ids)))}"
    text = proof.text()
    if dataset.run:
        entity = re.compile(f"<{re.escape(dataset.run.manifest['entity_namespace'])}(\\w+)>")
        names = dataset.run.names(entity.findall(text))
        text = entity.sub(lambda found: f"{names.get(found[1], '')} ({found[1]})", text)
    return proof, text


def _find(dataset: Dataset, terms: Terms, given: str) -> int:
    """Try a run's entities, then a whole term, the end of an IRI, and the text of a literal."""
    prefix, _, rest = given.partition(":")
    if pl.Series([given]).str.contains(f"^{PLAIN_LITERAL}$").item():
        return int(terms.number(describe(pl.Series("token", [given])))[0])
    if dataset.run:
        with suppress(InputError):
            entity = dataset.run.find(given).entity
            return _find_term(terms, [dataset.run.manifest["entity_namespace"] + entity, entity], entity)
    whole = dataset.prefixes[prefix] + rest if prefix in dataset.prefixes and rest else given
    return _find_term(terms, [whole.removeprefix("<").removesuffix(">").removeprefix("_:")], given)


def _find_term(terms: Terms, texts: Sequence[str], given: str) -> int:
    frame = terms.frame.with_row_index("id")
    nodes, literals = (frame.filter((pl.col("kind") == Kind.LITERAL) == literal) for literal in (False, True))
    if (whole := nodes.filter(pl.col("text").is_in(texts))).height:
        return int(whole["id"][0])
    end = pl.col("text").str.extract(r"([^/#]*)$")
    for found in nodes.filter(end.is_in([given, quote(given, safe="")])), literals.filter(text=given):
        if found.height == 1:
            return int(found["id"][0])
        if found.height:
            choices = ", ".join(terms.spell(found["id"].head(MOST_CHOICES)))
            raise InputError(f'"{given}" fits {found.height:,} terms.', remedy=f"Say which: {choices}.")
    raise InputError(
        f'no term is called "{given}".',
        remedy="Give an IRI or its last part, or a literal as N-Triples spells it.",
    )
