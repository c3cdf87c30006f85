"""The words around each pair, as hashed features."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from kgweld.sparse.arrays import Floats, Ints, Mask
from kgweld.sparse.keys import spread
from kgweld.text.arrays import Hashes, count_in, covered, mixed
from kgweld.text.facts.pairs import Pairs
from kgweld.text.fitting import Feature
from kgweld.text.prose import words

_MOST_BETWEEN, _MOST_IN_SENTENCE, _MOST_IN_NAME = 8, 16, 4
# How much a word counts as a cue: by its steps from the object, and in other places.
_BY_STEP = {1: 1.0, 2: 0.8, 3: 0.5}
_BEFORE_SUBJECT, _BETWEEN, _IN_NAME = 0.7, 0.6, 0.5
_DISTANCES = [1, 2, 3, 4, 6, 9, 14, 22]


class Phrasing:
    """Some `rows` of the pairs, in a text where each mention is shrunk to one item."""

    def __init__(self, pairs: Pairs, rows: Ints) -> None:
        tokens = pairs.tokens
        self.pairs, self.rows = pairs, rows
        self.subject, self.object, self.sentence = (
            pairs.subject[rows],
            pairs.object[rows],
            pairs.sentence[rows],
        )
        kept = ~covered(len(tokens), pairs.firsts + 1, pairs.lasts)
        self._token, item = np.flatnonzero(kept), np.cumsum(kept) - 1
        self._stems = tokens["stem"][kept]
        self._stems[item[pairs.firsts]] = pairs.sorts + 1
        self._is_mention = covered(len(self._token), item[pairs.firsts], item[pairs.firsts])
        self._is_content = (tokens["is_word"] & ~tokens["function"])[kept] & ~self._is_mention
        self._content = np.flatnonzero(self._is_content)
        self._before = np.append(0, np.cumsum(self._is_content))
        bounds = np.append(item[tokens.opens], len(self._token))
        self._start, self._stop = bounds[self.sentence], bounds[self.sentence + 1]
        self.carried = pairs.carried[rows]
        self.has_pronoun = (self.carried > 0) & tokens.among(words.PRONOUNS)[pairs.place[rows]]
        self._at = item[pairs.firsts[self.object]]
        self._from = item[pairs.place[rows]] - ((self.carried > 0) & ~self.has_pronoun)
        self.forward = self._from < self._at
        self._low, self._high = np.minimum(self._from, self._at) + 1, np.maximum(self._from, self._at) - 1
        self.mentions_between = count_in(self._is_mention, self._low, self._high)
        self.opens = (self.carried == 0) & (self.subject == pairs.bounds[self.sentence])

    @cached_property
    def way(self) -> Hashes:
        return mixed(self.forward, self.carried, self.has_pronoun)

    @cached_property
    def pattern(self) -> Hashes:
        """All that stands between the two, in order."""
        rows, items = spread(self._low, np.minimum(self._high + 1, self._low + 2 * _MOST_BETWEEN))
        sums = np.zeros(len(self.rows), np.uint64)
        np.add.at(sums, rows, mixed(self._stems[items], items - self._low[rows]))
        return mixed(sums, self.way)

    @cached_property
    def is_worded(self) -> Mask:
        return count_in(self._is_content, self._low, self._high) > 0

    def phrase(self) -> tuple[Hashes, Mask]:
        """The pattern, and whether it has a content word. One that has none takes the item after it too."""
        following = self._in_sentence(self._high + 2)
        ends_worded = ~self.is_worded & (following >= 0) & self._is_content[following]
        return mixed(self.pattern, self._stem_of(following) * ends_worded), self.is_worded | ends_worded

    def words_between(self) -> tuple[Ints, Hashes]:
        """A row and a stem for each content word between the two."""
        rows, items = self._between
        return rows[self._is_content[items]], self._stems[items[self._is_content[items]]]

    @cached_property
    def is_doubted(self) -> Mask:
        """Whether the link is denied, or only asked about."""
        tokens = self.pairs.tokens
        denies = (tokens.among(words.NEGATIONS) & ~np.roll(tokens.among(["only", "仅", "但"]), -1))[
            self._token
        ] & ~self._is_mention
        start = np.maximum(self._low - 4, self._start)
        asks = tokens.among(["?"])[self._token[self._stop - 1]] & ~self._is_mention[self._stop - 1]
        return np.asarray((count_in(denies, start, self._high) > 0) | asks)

    def layout(self) -> Iterator[Feature]:
        """What shows whether the two are related, and which way round."""
        way, pairs = self.way, self.pairs
        between, sort = np.minimum(self.mentions_between, 3), pairs.sorts[self.object]
        distance = np.searchsorted(_DISTANCES, self._high - self._low + 1, "right")
        count = np.minimum(np.diff(pairs.bounds)[self.sentence], 5)
        passage = pairs.tokens.passage[pairs.firsts]
        in_passage = np.minimum(np.bincount(passage)[passage[self.object]], 6)
        object_opens = self.object == pairs.bounds[self.sentence]
        before, after = ([self._beside(self._at, side * step) for step in (1, 2, 3)] for side in (-1, 1))
        ahead, behind = ([self._beside(self._from, side * step) for step in (1, 2)] for side in (-1, 1))
        word_before, word_after = (self._stem_of(self._content_by(self._at, side)) for side in (-1, 1))
        subject_shape, object_shape = self._shape_of(self.subject), self._shape_of(self.object)
        for parts in (
            (subject_shape,), (object_shape,), (subject_shape, self.opens), (object_shape, before[0]),
            (sort, pairs.is_nested[self.object]), (distance,), (between, self.opens),
            (count, self.opens, object_opens), (in_passage,), (self.pattern,),
            before[:1], before[:2], before, after[:1], after[:2], ahead[:1], ahead, behind[:1], behind,
            (behind[0], between), (ahead[0], between), (before[0], between, self.opens),
            (ahead[0], behind[0]), (behind[0], before[0]), (word_before, self.opens), (word_after,),
            (self._stem_of(self._content_by(self._from, -1)),),
        ):  # fmt: skip
            yield None, mixed(way, *parts)
        rows, items = self._between
        yield rows, mixed(self.forward[rows], self._stems[items])
        yield from self._names()

    def wording(self) -> Iterator[Feature]:
        """What shows which relation it is."""
        before = [self._beside(self._at, -step) for step in (1, 2, 3)]
        near = [self._stem_of(self._content_by(self._at, step)) for step in (-1, -2, 1)]
        yield from (
            (None, mixed(*parts)) for parts in (before[:1], before[:2], before, near[:1], near[:2], near[2:])
        )
        yield None, self.pattern
        yield None, mixed(self.pairs.sorts[self.object])
        rows, items, _ = self._cues
        yield rows, mixed(self._stems[items])
        start, stop = self._before[self._start], self._before[self._stop]
        rows, places = spread(start, np.minimum(stop, start + _MOST_IN_SENTENCE))
        yield rows, mixed(self._stems[self._content[places]])
        yield from self._names()

    def cues(self) -> tuple[Ints, Ints, Floats]:
        """The content words that may name the relation: a row, a token, and a weight by its place."""
        rows, items, weights = self._cues
        own, tokens = self._name_of(self.object)
        return (
            np.append(rows, own),
            np.append(self._token[items], tokens),
            np.append(weights, np.full(len(own), _IN_NAME)),
        )

    @cached_property
    def _cues(self) -> tuple[Ints, Ints, Floats]:
        # After an object that follows its subject, words are more often about the next thing.
        after, adjacent = np.where(self.forward, 0.5, 1), self.forward & (self.mentions_between == 0)
        near = [(self._at, -step, np.ones(len(after)) * weight) for step, weight in _BY_STEP.items()]
        near += [(self._at, step, after * _BY_STEP[step]) for step in (1, 2)]
        near += [(self._from, -step, adjacent * _BEFORE_SUBJECT) for step in (1, 2)]
        between, items = self._between
        rows = np.append(np.tile(np.arange(len(after)), len(near)), between)
        items = np.concatenate(
            [
                *(self._content_by(at, step) for at, step, _ in near),
                np.where(self._is_content[items], items, -1),
            ]
        )
        weights = np.concatenate(
            [*(weight for *_, weight in near), _BETWEEN / (1 + self.mentions_between[between])]
        )
        real = (items >= 0) & (weights > 0)
        return rows[real], items[real], weights[real]

    @cached_property
    def _between(self) -> tuple[Ints, Ints]:
        """The items between the two that are nearest to the object."""
        return spread(
            np.maximum(self._low, self._at - _MOST_BETWEEN),
            np.minimum(self._high, self._at + _MOST_BETWEEN) + 1,
        )

    def _names(self) -> Iterator[Feature]:
        for mentions in (self.subject, self.object):
            rows, tokens = self._name_of(mentions)
            yield rows, mixed(self.pairs.tokens["stem"][tokens])

    def _name_of(self, mentions: Ints) -> tuple[Ints, Ints]:
        last = self.pairs.lasts[mentions]
        return spread(np.maximum(self.pairs.firsts[mentions], last - _MOST_IN_NAME + 1), last + 1)

    def _shape_of(self, mentions: Ints) -> Hashes:
        """Its length, its case, and whether a content word follows, as one follows an adjective."""
        tokens, first, last = self.pairs.tokens, self.pairs.firsts[mentions], self.pairs.lasts[mentions]
        describes = np.roll(tokens["lower"] & ~tokens["function"], -1)[last]
        return mixed(np.minimum(last - first, 2), tokens["lower"][first], describes)

    def _beside(self, items: Ints, step: int) -> Hashes:
        return self._stem_of(self._in_sentence(items + step))

    def _content_by(self, items: Ints, step: int) -> Ints:
        """The nth content word before or after each item in its sentence, or -1."""
        places = (self._before[items + 1] - 1 if step > 0 else self._before[np.maximum(items, 0)]) + step
        return self._in_sentence(np.append(self._content, -1)[places.clip(-1, len(self._content))])

    def _in_sentence(self, items: Ints) -> Ints:
        return np.where((items >= self._start) & (items < self._stop), items, -1)

    def _stem_of(self, items: Ints) -> Hashes:
        return np.where(items >= 0, self._stems[items], np.uint64(0))
