"""Terms enriched with outside definitions and context before they are matched.

The idea is Wang et al.'s. Ours: the terms are compared as TF-IDF vectors, which needs no labels, and the
enrichment is the user's: the terms' own definitions, WordNet's glosses, a background ontology, the sentences
of a corpus.
"""

import polars as pl

from kgweld.schema.elements import list_elements
from kgweld.schema.methods.contexts import context_words, defining_words
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, figure, scored
from kgweld.schema.methods.names import closest_names, nearest_terms
from kgweld.schema.methods.phrases import phrases, words_of
from kgweld.schema.methods.sets import Sets, tf_idf, union
from kgweld.schema.methods.thesaurus import senses_of
from kgweld.schema.ontology.model import Ontologies
from kgweld.schema.result import PAIR

_SENSES, _CANDIDATES = 2, 5
# How far equal names, and equal definitions, are each enough alone.
_NAMES, _DEFINITIONS = 0.9, 0.9


def definitions(job: Job, given: pl.DataFrame) -> Measure:
    outside = _outside(job).join(job.names.select("element", word="phrase"), on="word")
    described = pl.concat([context_words(job), defining_words(outside["element", "text"].unique())])
    named = Sets(job.names, tf_idf(words_of(job.names.with_columns(element="name"))))
    # A definition meets the other's name too, at half the weight: that may be all that the other has.
    enriched = Sets(job.terms, tf_idf(pl.concat([described, described, words_of(job.names).unique()])))
    is_described = pl.any_horizontal(pl.col(PAIR).is_in(described["item"].unique().implode()))

    def compare(both: pl.DataFrame) -> pl.DataFrame:
        return named.compare(both, "name", "name_right").rename({"cosine": "similarity"})

    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        closest = closest_names(job, pairs, compare).select(*PAIR, names="confidence")
        found = enriched.compare(pairs.join(closest, on=PAIR, how="left").fill_null(0))
        found = found.with_columns(texts=pl.col("cosine") * is_described)
        doubt = (1 - _NAMES * pl.col("names") ** 3) * (1 - _DEFINITIONS * pl.col("texts"))
        reason = pl.format(
            "The names agree to {}, and with their definitions and context to {}.",
            figure("names"),
            figure("texts"),
        )
        return scored(found.with_columns(confidence=1 - doubt, reason=reason), "background")

    return Measure(union(nearest_terms(job, named, _CANDIDATES), enriched.nearest(_CANDIDATES)), score)


def _outside(job: Job) -> pl.DataFrame:
    """`word` (a name's phrase) and `text`: its definitions and other names in WordNet and the background."""
    found = [pl.DataFrame(schema={"word": pl.String, "text": pl.String})]
    if job.wordnet is not None:
        senses = senses_of(job.wordnet, job.names["phrase"]).filter(pl.col("synset").str.starts_with("n"))
        # A gloss ends with examples of use, in quotes.
        glosses = job.wordnet.glosses.with_columns(pl.col("text").str.replace(r'".*', ""))
        texts = pl.concat([glosses, job.wordnet.senses.select("synset", text="lemma")])
        found.append(senses.filter(pl.col("rank") < _SENSES).join(texts, on="synset")["word", "text"])
    if job.background is not None:
        background = Ontologies(job.background, list_elements(job.background))
        names = background.names["element", "text"]
        texts = pl.concat([background.definitions["element", "text"], names])
        found.append(
            names.select("element", word=phrases(names["text"])).join(texts, on="element")["word", "text"]
        )
    said = pl.concat(found)
    return said.filter(said["word"] != phrases(said["text"]))
