"""Terms enriched with outside definitions and context before they are matched.

The idea is that of Wang, Bhagavatula, Neumann, Lo, Wilhelm and Ammar (2018), who feed the enriched terms to a
supervised network. Ours needs no labels: it compares TF-IDF vectors. The sources of enrichment are the user's:
the terms' own definitions, WordNet's glosses, a background ontology, and the sentences of a corpus.
"""

import polars as pl

from kgweld.schema.elements import list_elements
from kgweld.schema.methods.contexts import context_words, defining_words
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, figure, scored
from kgweld.schema.methods.phrases import phrases, words_of
from kgweld.schema.methods.sets import Sets, tf_idf, union
from kgweld.schema.methods.thesaurus import lemmatised_senses
from kgweld.schema.ontology.model import Ontologies

_SENSES = 2
# How far equal names, and equal definitions, are each enough alone.
_NAMES, _DEFINITIONS = 0.9, 0.9


def definitions(job: Job, given: pl.DataFrame) -> Measure:
    name_words = words_of(job.names).unique()
    outside = _outside(job).join(job.names.select("element", word="phrase"), on="word")
    described = pl.concat([context_words(job), defining_words(outside["element", "text"].unique())])
    named = Sets(job.terms, tf_idf(name_words))
    # A definition is compared with the other's name too: it may be all that the other has.
    enriched = Sets(job.terms, tf_idf(pl.concat([described, name_words])))
    is_described = pl.col("left", "right").is_in(described["item"].unique().implode())

    def score(pairs: pl.DataFrame) -> pl.DataFrame:
        found = pairs.with_columns(
            names=named.compare(pairs)["cosine"], texts=enriched.compare(pairs)["cosine"]
        )
        found = found.with_columns(texts=pl.col("texts") * pl.any_horizontal(is_described))
        doubt = (1 - _NAMES * pl.col("names") ** 3) * (1 - _DEFINITIONS * pl.col("texts"))
        reason = pl.format(
            "The names agree to {}, and with their definitions and context to {}.",
            figure("names"),
            figure("texts"),
        )
        return scored(found.with_columns(confidence=1 - doubt, reason=reason), "background")

    return Measure(union(named.nearest(), enriched.nearest()), score)


def _outside(job: Job) -> pl.DataFrame:
    """`word` (a name's phrase) and `text`: what WordNet and the background say of it, other names included."""
    found = [pl.DataFrame(schema={"word": pl.String, "text": pl.String})]
    if job.wordnet is not None:
        senses = lemmatised_senses(job.wordnet).filter(pl.col("synset").str.starts_with("n"))
        # A gloss ends with examples of use, in quotes.
        glosses = job.wordnet.glosses.with_columns(pl.col("text").str.replace(r'".*', ""))
        texts = pl.concat([glosses, senses.select("synset", text="lemma")])
        found.append(senses.filter(pl.col("rank") < _SENSES).join(texts, on="synset")["word", "text"])
    if job.background is not None:
        background = Ontologies(job.background, list_elements(job.background))
        names = background.names["element", "text"]
        texts = pl.concat([background.definitions["element", "text"], names])
        found.append(
            names.select("element", word=phrases(names["text"])).join(texts, on="element")["word", "text"]
        )
    return pl.concat(found)
