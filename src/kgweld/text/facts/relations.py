"""What the graph alone says of its relations: their words, their values, and what stands at their ends."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from kgweld.sparse.arrays import Floats, Ints, Mask, Sparse, binary, column_counts, matrix, row_sums, scaled
from kgweld.sparse.keys import Index, paired
from kgweld.text.arrays import mixed
from kgweld.text.facts.pairs import Pairs
from kgweld.text.facts.phrasing import Phrasing
from kgweld.text.knowledge import Knowledge, Sort
from kgweld.text.prose.tokens import Tokens

# A declared domain or range counts as this many things seen there.
_DECLARED = 5
_UNSEEN = 0.002
# A relation takes one value if this share of its subjects have just one.
_SINGLE = 0.85


@dataclass(frozen=True)
class End:
    """The subjects or the objects of some pairs, as they would be without the facts between each pair.

    row: for each distinct pair, its row of the others.
    fit: the log of how often things like this one stand at this end of each relation.
    roles: 1 for each end of a relation at which it stands: subjects' ends first, then objects'.
    """

    row: Ints
    fit: Floats
    roles: Sparse
    classes: Sparse


class Relations:
    """`takes` says by sort and relation what may be an object, and `single` whether there is but one."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, facts = knowledge, knowledge.facts
        self.count, nodes = knowledge.relations.height, knowledge.nodes.height
        self._curated = np.append(knowledge.nodes["curated"].to_numpy(), False)
        self.holds = sorts_held(knowledge)
        self.takes = _takes(self.holds)
        self.uses = np.bincount(facts["relation"].to_numpy(), minlength=self.count)
        self.single = (
            _single(facts.filter("curated"), self.count) | knowledge.relations["functional"].to_numpy()
        )
        ends = pl.concat(
            [
                facts.select(node="subject", role="relation"),
                facts.select(node="object", role=pl.col("relation") + self.count).drop_nulls(),
            ]
        )
        self._roles = matrix(
            ends["node"].to_numpy(), ends["role"].to_numpy(), (nodes, 2 * self.count), np.ones(ends.height)
        )
        kinds = pl.Enum(pl.concat([knowledge.classes["class"], knowledge.ends["class"]]).unique().sort())
        members, declared = (
            frame["class"].cast(kinds).to_physical().cast(pl.Int32).to_numpy()
            for frame in (knowledge.classes, knowledge.ends)
        )
        self._classes = matrix(knowledge.classes["node"].to_numpy(), members, (nodes, len(kinds.categories)))
        rows, stems = _name_words(knowledge.nodes["name"])
        vocabulary, counts = np.unique(stems, return_counts=True)
        self._words, self._word_count = Index(vocabulary[counts > 1]), int((counts > 1).sum())
        traits = sparse.hstack([binary(self._roles), self._classes, self._worded(rows, stems, nodes)], "csr")
        role = (knowledge.ends["relation"] + knowledge.ends["end"] * self.count).to_numpy()
        said = _DECLARED * matrix(declared + 2 * self.count, role, (traits.shape[1], 2 * self.count))
        self._together = (traits.T @ binary(self._roles) + said).tocsr()
        self._totals = column_counts(traits) + _DECLARED * (np.diff(said.indptr) > 0)
        self._cues, self._shares = _cue_words(knowledge.relations["words"])

    def named(self, phrasing: Phrasing) -> Sparse:
        """For each row and relation, how much of the relation's name stands near the object."""
        rows, tokens, weights = phrasing.cues()
        words, word = phrasing.pairs.tokens.words, phrasing.pairs.tokens.word[tokens]
        by_stem, by_root = (
            self._shares[self._cues.first(words[start].to_numpy())] for start in ("stem", "root")
        )
        shares = by_stem + by_root
        hits = (np.diff(shares.indptr) > 0)[word]
        cues = (
            pl.DataFrame({"cue": paired(rows[hits], word[hits]), "weight": weights[hits]})
            .group_by("cue")
            .max()
        )
        rows, word = np.divmod(cues["cue"].to_numpy(), 1 << 32)
        named = matrix(rows, word, (len(phrasing.rows), words.height), cues["weight"].to_numpy()) @ shares
        named.data = np.minimum(named.data, 1)
        return named

    def ends(self, pairs: Pairs) -> tuple[End, End]:
        distinct, known = pairs.distinct, pairs.known
        turned = (
            distinct.select("one", "other")
            .with_row_index("row")
            .join(
                distinct.select(one="other", other="one")[known["row"]].with_columns(
                    relation=known["relation"]
                ),
                on=["one", "other"],
            )
        )
        shape = distinct.height, self.count
        ahead, back = (
            matrix(found["row"].to_numpy(), found["relation"].to_numpy(), shape) for found in (known, turned)
        )
        return (
            self._end(pairs, pairs.subject[pairs.sample], sparse.hstack([ahead, back], "csr"), 0),
            self._end(pairs, pairs.object[pairs.sample], sparse.hstack([back, ahead], "csr"), self.count),
        )

    def _end(self, pairs: Pairs, mentions: Ints, own: Sparse, start: int) -> End:
        """Leaving a pair's own facts out makes a known pair look as a new one would, so it can teach."""
        is_named = pairs.sorts[mentions] <= Sort.STRING
        alone = np.where(np.diff(own.indptr) > 0, np.arange(len(mentions)) + 1, 0)
        _, first, row = np.unique(
            mixed(pairs.terms[mentions], alone) * is_named, return_index=True, return_inverse=True
        )
        mentions, nodes = mentions[first], pairs.nodes[mentions[first]]
        inside = nodes >= 0
        pick = matrix(np.flatnonzero(inside), nodes[inside], (len(nodes), self._roles.shape[0]))
        every, classes = pick @ self._roles, pick @ self._classes
        # A thing from an example is mostly met in that example, so one use of each role is left out for all.
        exemplary = scaled(binary(every), rows=~self._curated[nodes] & inside)
        roles = ((every - own[first].maximum(exemplary)) > 0).astype(np.float32)
        names = pairs.mentions["name"].gather(mentions).set(pl.Series(~is_named[first]), "")
        traits = sparse.hstack([roles, classes, self._worded(*_name_words(names), len(nodes))], "csr")
        weights = scaled(traits, columns=1 / np.maximum(self._totals, 1))
        here = slice(start, start + self.count)
        seen = (
            weights @ self._together[:, here] - scaled(binary(every[:, here]), rows=row_sums(weights))
        ).toarray()
        fit = np.log1p(np.maximum(seen, 0) / (_UNSEEN * (row_sums(traits)[:, None] + 1)))
        return End(row, fit.astype(np.float32), roles, classes)

    def _worded(self, rows: Ints, stems: np.ndarray, count: int) -> Sparse:
        words = self._words.first(stems)
        return matrix(rows[words >= 0], words[words >= 0], (count, self._word_count))


def _name_words(names: pl.Series) -> tuple[Ints, np.ndarray]:
    tokens = Tokens.of(names)
    content = tokens["is_word"] & ~tokens["function"]
    return tokens.passage[content], tokens["stem"][content]


def _cue_words(names: pl.Series) -> tuple[Index, Sparse]:
    """The stems and roots in relations' names, and the share that each has of each name.

    The last row of the shares is empty, for words that are neither.
    """
    tokens = Tokens.of(names.str.replace_all(r"\([^)]*\)", ""))
    content = tokens["is_word"] & ~tokens["function"]
    cues, places = np.unique(np.append(tokens["stem"][content], tokens["root"][content]), return_inverse=True)
    used = matrix(np.tile(tokens.passage[content], 2), places, (len(names), len(cues) + 1))
    weighted = scaled(used, columns=1 / np.sqrt(np.maximum(column_counts(used), 1)))
    return Index(cues), scaled(weighted, rows=1 / np.maximum(row_sums(weighted), 1e-9)).T.tocsr()


def sorts_held(knowledge: Knowledge) -> Mask:
    """By sort and relation, whether the graph has or declares such objects. If it has none, any will do."""
    holds = np.zeros((len(Sort), knowledge.relations.height), bool)
    for said in (knowledge.facts, knowledge.takes):
        holds[said["sort"].to_numpy(), said["relation"].to_numpy()] = True
    years = knowledge.facts.filter(
        pl.col("sort") == Sort.NUMBER, pl.col("number").is_between(1000, 2200), pl.col("number") % 1 == 0
    )
    holds[Sort.YEAR, years["relation"].to_numpy()] = True
    return np.asarray(holds | ~holds.any(axis=0))


def _takes(holds: Mask) -> Mask:
    takes = holds.copy()
    takes[Sort.THING] |= holds[Sort.STRING]
    takes[Sort.YEAR] |= holds[Sort.DATE] | holds[Sort.NUMBER]
    return takes


def _single(facts: pl.DataFrame, count: int) -> Mask:
    items = facts.group_by("subject", "relation").len()
    single = items.group_by("relation").agg(single=(pl.col("len") == 1).mean() >= _SINGLE)
    marks = np.zeros(count, bool)
    marks[single["relation"].to_numpy()] = single["single"].to_numpy()
    return marks
