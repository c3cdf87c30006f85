"""How well a thing suits the sentence in which it may be named."""

import numpy as np
import polars as pl

from kgweld.alignment.evidence.meaning import Encoder
from kgweld.sparse.arrays import Floats, Ints
from kgweld.sparse.keys import Index
from kgweld.text.arrays import mixed
from kgweld.text.knowledge import Knowledge
from kgweld.text.prose.tokens import Tokens

_MOST_HINTS = 16
_TYPE_WORD, _OTHER_WORD, _MOST_FOR_WORDS = 1.5, 0.8, 2.5
_MEANING = 12.0
_QUALIFIER = r"[(（]([^()（）]*)[)）]|,\s(.*)"


class Context:
    """A thing's hints are its classes, what qualifies its name, its values, and the relations it ends."""

    def __init__(self, knowledge: Knowledge, encoder: Encoder | None) -> None:
        self._knowledge, self._encoder = knowledge, encoder
        self._texts = _hints(knowledge)
        self._hints = _hint_words(self._texts)
        self._by_node = Index(self._hints["node"].to_numpy())

    def words(self, spans: pl.DataFrame, tokens: Tokens) -> Floats:
        """The log-odds from the hints that stand in each span's sentence."""
        sentence, first = tokens.sentence, spans["first"].to_numpy()
        content = np.flatnonzero(tokens["is_word"] & ~tokens["function"])
        present = Index(mixed(sentence[content], tokens["stem"][content]))
        rows, hints = self._by_node.all(spans["node"].to_numpy())
        found = present.first(mixed(sentence[first][rows], self._hints["stem"].to_numpy()[hints]))
        at = content[found] if len(content) else found
        outside = (found >= 0) & ((at < first[rows]) | (at > spans["last"].to_numpy()[rows]))
        weights = self._hints["weight"].to_numpy()[hints] * outside
        return np.minimum(np.bincount(rows, weights, spans.height), _MOST_FOR_WORDS)

    def meaning(self, spans: pl.DataFrame, tokens: Tokens) -> Floats:
        """With an encoder: the log-odds by which a span's thing suits its sentence better than its rivals."""
        gain = np.zeros(spans.height)
        rivals = (
            spans.with_row_index("row").filter(pl.col("spelling") > 0, "is_thing")
            if self._encoder
            else spans.clear()
        )
        rivals = rivals.filter(pl.len().over("first", "last") > 1)
        if self._encoder is None or rivals.is_empty():
            return gain
        sentences, by_sentence = np.unique(tokens.sentence[rivals["first"].to_numpy()], return_inverse=True)
        nodes, by_node = np.unique(rivals["node"].to_numpy(), return_inverse=True)
        said = self._encoder(tokens.sentences(sentences).to_list())
        cosines = (said[by_sentence] * self._encoder(self._described(nodes))[by_node]).sum(axis=1)
        lead = rivals.with_columns(cosine=cosines).select(
            pl.col("cosine") - pl.col("cosine").mean().over("first", "last")
        )
        gain[rivals["row"].to_numpy()] = _MEANING * lead.to_series().to_numpy()
        return gain

    def _described(self, nodes: Ints) -> list[str]:
        names, links = self._knowledge.nodes["name"], self._knowledge.links
        wanted = pl.DataFrame({"node": nodes}).cast(pl.Int32)
        near = links.join(wanted, on="node", how="semi", maintain_order="left")
        parts = [
            wanted.with_columns(text=names.gather(nodes)),
            self._texts.join(wanted, on="node", how="semi")
            .sort("is_type", "text", descending=True)
            .select("node", "text"),
            near.select("node", text=names.gather(near["other"])),
        ]
        joined = pl.concat(parts).group_by("node").agg(pl.col("text").head(_MOST_HINTS).str.join(", "))
        return joined.sort("node")["text"].to_list()


def _hints(knowledge: Knowledge) -> pl.DataFrame:
    groups = pl.col("name").str.extract_groups(_QUALIFIER).struct
    qualifiers = knowledge.names.select(
        "node", text=pl.coalesce(groups[0], groups[1]), is_type=True
    ).drop_nulls()
    ended = knowledge.facts.select("relation", node="object").drop_nulls().unique()
    roles = ended.select("node", text=knowledge.relations["name"].gather(ended["relation"]), is_type=False)
    return pl.concat([knowledge.hints, qualifiers, roles]).unique()


def _hint_words(hints: pl.DataFrame) -> pl.DataFrame:
    """`node`, `stem` and `weight`: the words of a node's types, then its rarest others."""
    texts = hints["text"].unique()
    tokens = Tokens.of(texts)
    content = tokens["is_word"] & ~tokens["function"] & ~tokens["digits"]
    # By number, or a long text would be hashed once for each of its words.
    stems = pl.DataFrame({"number": tokens.passage[content], "stem": tokens["stem"][content]}).unique()
    numbered = texts.to_frame().with_columns(number=pl.int_range(pl.len()).cast(stems["number"].dtype))
    words = hints.join(numbered, on="text").drop("text").join(stems, on="number")
    words = words.group_by("node", "stem").agg(pl.col("is_type").any())
    words = words.sort("node", ~pl.col("is_type"), pl.len().over("stem"), "stem")
    words = words.filter(pl.int_range(pl.len()).over("node") < _MOST_HINTS)
    return words.select("node", "stem", weight=pl.when("is_type").then(_TYPE_WORD).otherwise(_OTHER_WORD))
