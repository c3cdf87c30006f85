"""Reading a corpus against a graph: learn from a sample, stream every passage, then verify."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from kgweld.alignment.evidence.meaning import Encoder
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.text.annotations import Annotations, Shelf
from kgweld.text.arrays import ends_of
from kgweld.text.facts.claims import CLAIMS, DESCRIBED, FACT
from kgweld.text.facts.given import Extractor, given_claims, read_triples, taught
from kgweld.text.facts.pairs import Pairs
from kgweld.text.facts.relations import Relations
from kgweld.text.facts.supervision import LearnedExtractor
from kgweld.text.facts.verification import Prior, verify
from kgweld.text.knowledge import Sort, knowledge_of
from kgweld.text.mentions.finder import MentionFinder
from kgweld.text.mentions.recogniser import Recogniser
from kgweld.text.prose.corpus import PASSAGES, Corpus, sample_of
from kgweld.text.prose.tokens import Tokens

SAMPLE_CHARACTERS = 2_000_000
_DIGITS = 4

log = logging.getLogger("kgweld")


@dataclass(frozen=True)
class Reading:
    """How to read. `examples` and `triples` are as `read_triples` gives them."""

    prior: Prior
    base_iri: str
    min_probability: float
    examples: pl.DataFrame | None = None
    triples: pl.DataFrame | None = None
    extractor: Extractor | None = None
    encoder: Encoder | None = None
    recogniser: Recogniser | None = None


def annotate_corpus(graph: Graph, corpus: Corpus, reading: Reading) -> Annotations:
    shelf, counts = Shelf(), Counter[str]()
    with step("Learning from the text"):
        reader = _Reader(graph, corpus, reading)
    with step("Reading the text", reader.batches) as advance:
        for pairs in reader.pairs():
            mentions, (learned, tallies) = _mentions(pairs), reader.extractor.claims(pairs)
            given = (
                reader.given(_extracted(pairs, reading.extractor)) if reading.extractor else CLAIMS.to_frame()
            )
            claims = pl.concat([learned.select(CLAIMS.names()).cast(CLAIMS), given])
            shelf.put(
                mentions=mentions,
                claims=claims,
                learned=learned.drop("sentence"),
                tallies=tallies,
                given=given,
            )
            counts.update(
                documents=int((pairs.tokens.passages["offset"] == 0).sum()),
                sentences=int(pairs.tokens.opens.sum()),
                mentions=mentions.height,
                new_mentions=int(mentions["is_new"].sum()),
            )
            advance()
        if reading.triples is not None:
            given = reader.given(reading.triples.with_columns(source=pl.lit("triples")))
            shelf.put(mentions=mentions.clear(), claims=given, given=given)
    for _, file in corpus.files:
        if file.skipped:
            log.warning(
                "%s: lines set aside: %d, the first at line %d.",
                file.label,
                len(file.skipped),
                file.skipped[0][0],
            )
    with step("Verifying facts"):
        facts = _distinct_facts(reader.extractor, shelf)
        verdicts = verify(
            facts, shelf.scan("claims"), reader.relations, reading.prior, reading.min_probability
        )
    return Annotations(shelf, verdicts, counts)


class _Reader:
    """What is learned from a sample of the corpus, and from the examples."""

    def __init__(self, graph: Graph, corpus: Corpus, reading: Reading) -> None:
        self._corpus, self._reading = corpus, reading
        sample, self.batches, self._is_whole = sample_of(corpus.batches(), SAMPLE_CHARACTERS)
        knowledge, own = knowledge_of(graph), sample.height
        if reading.examples is not None:
            knowledge = taught(knowledge, reading.examples, reading.base_iri)
            sentences = reading.examples.select(text=pl.col("sentence").unique().sort(), offset=0)
            sample, self._is_whole = (
                pl.concat([sample, sentences], how="diagonal_relaxed").cast(PASSAGES),
                False,
            )
        self.batches = 1 if self._is_whole else self.batches
        tokens = Tokens(sample)
        self._finder = MentionFinder(knowledge, tokens, reading.base_iri, reading.encoder, reading.recogniser)
        self._sample, self.relations = Pairs(tokens, self._finder.in_sample, knowledge), Relations(knowledge)
        self.extractor = LearnedExtractor(self.relations, self._sample, np.arange(sample.height) >= own)

    def pairs(self) -> Iterator[Pairs]:
        if self._is_whole:
            yield self._sample
        else:
            yield from (self._pairs(Tokens(batch)) for batch in self._corpus.batches())

    def given(self, triples: pl.DataFrame) -> pl.DataFrame:
        return (
            given_claims(triples, self._finder.linker, self._reading.base_iri)
            if triples.height
            else CLAIMS.to_frame()
        )

    def _pairs(self, tokens: Tokens) -> Pairs:
        return Pairs(tokens, self._finder(tokens), self.relations.knowledge)


def _mentions(pairs: Pairs) -> pl.DataFrame:
    tokens, things = pairs.tokens, pairs.mentions.filter(sort=Sort.THING, nested=False)
    first, last = ends_of(things)
    places: pl.DataFrame = tokens.passages.select("source", "document", passage="order")[
        tokens.passage[first]
    ]
    return places.with_columns(
        start=tokens.starts[first],
        end=tokens.ends[last],
        text=things["text"],
        entity=things["term"],
        probability=things["probability"].round(_DIGITS),
        name=things["name"],
        is_new=~pairs.knowledge.nodes["curated"].gather(things["node"]).fill_null(False),
    ).sort("passage", "start")


def _extracted(pairs: Pairs, extractor: Extractor) -> pl.DataFrame:
    """The triples that a user's extractor draws from a batch's sentences."""
    tokens = pairs.tokens
    places = tokens.passages.select("source", "document")[tokens.passage[tokens.opens]]
    places = places.with_columns(tokens.sentences(np.arange(places.height)))
    found = extractor(places.drop("source"))
    found = found if isinstance(found, pl.DataFrame) else pl.DataFrame(list(found), infer_schema_length=None)
    if found.is_empty():
        return found
    triples = read_triples(found, "extractor")
    return triples.join(
        places.select("document", "source").unique("document"), on="document", how="left"
    ).with_columns(pl.col("source").fill_null("extractor"))


def _distinct_facts(extractor: LearnedExtractor, shelf: Shelf) -> pl.DataFrame:
    """A fact is as sure as its surest extractor."""
    learned = extractor.facts(shelf.scan("learned"), shelf.scan("tallies"))
    given = shelf.scan("given").select(*FACT, *DESCRIBED, confidence="strength").collect()
    facts = pl.concat([learned, given], how="vertical_relaxed")
    return facts.sort("confidence", *DESCRIBED, descending=True).unique(FACT, keep="first")
