"""Matching through WordNet."""

import polars as pl

from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, listed, scored
from kgweld.schema.methods.names import same_names
from kgweld.schema.methods.phrases import phrases
from kgweld.schema.ontology.model import ancestors
from kgweld.schema.ontology.wordnet import WordNet
from kgweld.schema.result import PAIR

_SENSES, _PER_SENSE = 5, 0.8
_LEVELS, _PER_LEVEL = 3, 0.9
_SYNONYMS, _HYPONYMS, _ANTONYMS, _PARTS = 0.9, 0.8, 0.8, 0.7

_SLOT = ["kind", "frame"]


def wordnet(job: Job, given: pl.DataFrame) -> Measure:
    """Synonyms are equal, a hyponym is a subclass, and antonyms and parts of one whole are disjoint.

    Ours: two names that differ in one word are related as those words are, a rarer sense and each further
    hypernym link count for less, and a term gets only its closest superclass.
    """
    assert job.wordnet is not None
    slots = _slots(job.names)
    senses = senses_of(job.wordnet, slots["word"]).filter(pl.col("rank") < _SENSES)
    meant = slots.join(senses, on="word").with_columns(weight=pl.col("weight") * _PER_SENSE ** pl.col("rank"))
    ours, theirs = (meant.filter(source=source) for source in (0, 1))
    found = pl.concat(
        [
            same_names(job).select(*PAIR, relation=pl.lit("="), confidence="confidence", reason="reason"),
            ours.join(_relations(job.wordnet, ours["synset"], theirs["synset"]), on="synset")
            .join(theirs.rename({"synset": "other"}), on=[*_SLOT, "other"])
            .filter(pl.col("word") != pl.col("word_right"))
            .select(
                left="element",
                right="element_right",
                relation="relation",
                confidence=pl.col("weight") * pl.col("weight_right") * pl.col("closeness"),
                reason=pl.format('In WordNet, "{}" is {} "{}".', "lemma", "said", "lemma_right"),
            ),
        ]
    )
    confidence, relation = pl.col("confidence"), pl.col("relation")
    best = found.sort(relation != "=", -confidence, "reason").unique(PAIR, keep="first")
    narrower = pl.when(relation == "<").then("left").when(relation == ">").then("right")
    closest = narrower.is_null() | (confidence == confidence.max().over(narrower))
    return listed(scored(best.filter(closest), "background"))


def _slots(names: pl.DataFrame) -> pl.DataFrame:
    """Each name as a `word` in a `frame`: the whole in an empty one, and each word among the others."""
    words, place = pl.col("phrase").str.split(" ").list, pl.col("place")
    parts = (
        names.filter(words.len() > 1)
        .with_columns(place=pl.int_ranges(words.len()))
        .explode("place")
        .with_columns(
            word=words.get(place),
            frame=pl.format("{}_{}", words.head(place).list.join(" "), words.slice(place + 1).list.join(" ")),
        )
    )
    slots = pl.concat([names.with_columns(word="phrase", frame=pl.lit("_")), parts.drop("place")])
    return slots.filter(pl.col("source").n_unique().over(_SLOT) > 1)


def senses_of(wordnet: WordNet, words: pl.Series) -> pl.DataFrame:
    """`word`, `lemma`, `synset`, `rank`: the senses of these phrases."""
    # Lemmas are spelled as phrases are, which is worth doing only for those that start like one.
    senses = wordnet.senses.filter(pl.col("lemma").str.head(3).is_in(words.str.head(3).unique().implode()))
    word = pl.col("word")
    # "Look at" loses a word, and must not pass for "look".
    whole = word.str.contains(" ") | ~pl.col("lemma").str.contains("[ -]")
    return senses.with_columns(word=phrases(senses["lemma"])).filter(word.is_in(words.implode()), whole)


def _relations(wordnet: WordNet, ours: pl.Series, theirs: pl.Series) -> pl.DataFrame:
    """How each of our synsets stands to each `other` of theirs."""

    def links(name: str) -> pl.DataFrame:
        return wordnet.links.filter(link=name)["synset", "other"]

    def related(pairs: pl.DataFrame, relation: str, said: str, closeness: float | pl.Expr) -> pl.DataFrame:
        return pairs.filter(
            pl.col("synset").is_in(ours.implode()), pl.col("other").is_in(theirs.implode())
        ).select("synset", "other", relation=pl.lit(relation), said=pl.lit(said), closeness=closeness)

    above = ancestors(links("hypernym").rename({"synset": "element"}), _LEVELS).rename({"element": "synset"})
    below = above.select(synset="other", other="synset", steps="steps")
    near = _HYPONYMS * _PER_LEVEL ** (pl.col("steps") - 1.0)
    parts = links("part of")
    siblings = parts.join(parts, on="other").select("synset", other="synset_right")
    same = ours.unique().to_frame("synset").with_columns(other="synset")
    return pl.concat(
        [
            related(same, "=", "a synonym of", _SYNONYMS),
            related(above, "<", "a hyponym of", near),
            related(below, ">", "a hypernym of", near),
            related(links("antonym"), "%", "an antonym of", _ANTONYMS),
            related(
                siblings.filter(pl.col("synset") != pl.col("other")), "%", "part of the same whole as", _PARTS
            ),
        ]
    )
