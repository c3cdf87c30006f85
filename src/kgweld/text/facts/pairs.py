"""The pairs of mentions that a sentence could relate. A sentence may take its subject from before it."""

from enum import IntEnum
from functools import cached_property

import numpy as np
import polars as pl

from kgweld.sparse.arrays import Ints, Mask
from kgweld.sparse.keys import spread
from kgweld.text.arrays import count_in, covered, ends_of, mixed
from kgweld.text.facts.agreement import stated
from kgweld.text.knowledge import Knowledge, Sort
from kgweld.text.prose import words
from kgweld.text.prose.tokens import Tokens

# How many mentions apart the two may stand, unless the subject is the sentence's first.
_REACH = 5
# Within so many tokens, a thing is what its sentence is about, and what it starts with.
_OPENING, _START = 6, 2


class Carried(IntEnum):
    """Where a subject comes from: its own sentence, or what the text is about, named last, or named first."""

    NO = 0
    TOPIC = 1
    LATEST = 2
    FIRST = 3


class Pairs:
    """A row for each subject and object, which are rows of `mentions`, in the `sentence` of the object.

    place: the token at which the subject stands. For one that is `carried`, a pronoun or else the first.
    pair: the row of `distinct`, whose rows are the pairs of terms.
    """

    def __init__(self, tokens: Tokens, mentions: pl.DataFrame, knowledge: Knowledge) -> None:
        self.tokens, self.mentions, self.knowledge = tokens, mentions, knowledge
        self.firsts, self.lasts = ends_of(mentions)
        self.sorts = mentions["sort"].to_numpy()
        self.is_nested = mentions["nested"].to_numpy()
        self._things = np.flatnonzero((self.sorts == Sort.THING) & ~self.is_nested)
        self.nodes = mentions["node"].fill_null(-1).to_numpy()
        self.terms = mentions["term"].hash().to_numpy()
        self.sentences = tokens.sentence[self.firsts]
        count = int(tokens.opens.sum())
        self.bounds = np.searchsorted(self.sentences, np.arange(count + 1))
        subject, object_, place, carried = map(
            np.concatenate, zip(self._within(), self._across(), strict=True)
        )
        apart = self.terms[subject] != self.terms[object_]
        self.subject, self.object, self.place, self.carried = (
            a[apart] for a in (subject, object_, place, carried)
        )
        self.sentence = self.sentences[self.object]
        ends = self.terms[self.subject], self.terms[self.object]
        _, self.sample, self.pair = np.unique(mixed(*ends), return_index=True, return_inverse=True)

    def __len__(self) -> int:
        return len(self.subject)

    @cached_property
    def distinct(self) -> pl.DataFrame:
        """The hashes `one` and `other` of the terms, and the columns that `stated` takes."""
        subject, object_ = self.subject[self.sample], self.object[self.sample]
        ends: pl.DataFrame = self.mentions.select("sort", "key", "number", "amount", object="node")[object_]
        return ends.with_columns(
            subject=self.mentions["node"].gather(subject), one=self.terms[subject], other=self.terms[object_]
        )

    @cached_property
    def known(self) -> pl.DataFrame:
        """Each `row` of `distinct` with each `relation` that the graph has between its ends."""
        return stated(self.distinct, self.knowledge.facts)

    @cached_property
    def is_known(self) -> Mask:
        return np.bincount(self.known["row"].to_numpy(), minlength=self.distinct.height) > 0

    @cached_property
    def listed(self) -> Ints:
        """A number for each row, the same for the rows of one subject whose objects are `A, B and C`."""
        tokens, conjunctions = self.tokens, self.tokens.among(words.CONJUNCTIONS)
        start, stop = np.append(0, self.lasts[:-1] + 1), self.firsts - 1
        others = ~conjunctions & ~tokens.among([",", '"', "the"])
        follows = (
            (count_in(others, start, stop) == 0)
            & (stop >= start)
            & (np.diff(self.sentences, prepend=-1) == 0)
            & (np.diff(self.sorts, prepend=-1) == 0)
        )
        closes = follows & (count_in(conjunctions, start, stop) > 0)
        run = np.cumsum(~follows | np.roll(closes & (count_in(tokens.among(["、"]), start, stop) == 0), 1))
        # "Lyon, France" is no list, and "Lyon, France and Rome" may be none.
        is_list = (np.bincount(run, closes) > 0)[run]
        group = np.where(is_list, -run, np.arange(len(run)))
        own = np.where(group[self.object] == group[self.subject], self.object, group[self.object])
        return np.unique(mixed(self.subject, own), return_inverse=True)[1]

    def _within(self) -> tuple[Ints, Ints, Ints, Ints]:
        things = self._things
        start, stop = self.bounds[self.sentences[things]], self.bounds[self.sentences[things] + 1]
        leads = np.diff(self.sentences[things], prepend=-1) != 0
        ahead = np.where(leads, stop, np.minimum(things + _REACH + 1, stop))
        rows, objects = spread(np.maximum(things - _REACH, start), ahead)
        return things[rows], objects, self.firsts[things[rows]], np.zeros(len(rows), int)

    def _across(self) -> tuple[Ints, Ints, Ints, Ints]:
        tokens, things = self.tokens, self._things
        if not len(things):
            return things, things, things, things
        opening, pronoun = np.flatnonzero(tokens.opens), self._pronouns()
        leading = things[np.diff(self.sentences[things], prepend=-1) != 0]
        where, at = self.sentences[leading], self.firsts[leading]
        starts_passage = np.diff(tokens.passage[at], prepend=-1) != 0
        topics = leading[starts_passage | ((at < pronoun[where]) & (at - opening[where] < _OPENING))]
        # A sentence that starts with a subject of its own can only relate that subject to the topic.
        own = leading[(at - opening[where] < _START) & (pronoun[where] == len(tokens))]
        stops = self.bounds[1:].copy()
        stops[self.sentences[own]] = own + 1
        choices = {Carried.TOPIC: topics, Carried.LATEST: things, Carried.FIRST: leading[starts_passage]}
        found = pl.concat(
            self._latest(among).with_columns(carried=int(how)) for how, among in choices.items()
        )
        found = found.filter(
            (pl.col("carried") == Carried.TOPIC) | ~pl.col("sentence").is_in(self.sentences[own])
        )
        found = found.unique(["sentence", "term"], keep="first", maintain_order=True)
        named = pl.DataFrame({"sentence": self.sentences, "term": self.terms})
        found = found.join(named, on=["sentence", "term"], how="anti", maintain_order="left")
        sentence = found["sentence"].to_numpy()
        rows, objects = spread(self.bounds[sentence], stops[sentence])
        place = np.where(pronoun < len(tokens), pronoun, opening)[sentence]
        return found["subject"].to_numpy()[rows], objects, place[rows], found["carried"].to_numpy()[rows]

    def _pronouns(self) -> Ints:
        """Each sentence's first pronoun, or the number of tokens."""
        tokens = self.tokens
        pronouns = (
            tokens.among(words.PRONOUNS) & tokens["function"] & ~covered(len(tokens), self.firsts, self.lasts)
        )
        first = np.full(len(self.bounds) - 1, len(tokens))
        np.minimum.at(first, tokens.sentence[pronouns], np.flatnonzero(pronouns))
        return first

    def _latest(self, mentions: Ints) -> pl.DataFrame:
        """Each `sentence` with the last of these mentions before it, as `subject` and `term`."""
        sentence, passage = np.arange(len(self.bounds) - 1), self.tokens.passage
        subject = mentions[np.maximum(np.searchsorted(self.sentences[mentions], sentence) - 1, 0)]
        earlier = (self.sentences[subject] < sentence) & (
            passage[self.firsts[subject]] == passage[self.tokens.opens]
        )
        return pl.DataFrame({"sentence": sentence, "subject": subject, "term": self.terms[subject]}).filter(
            earlier
        )
