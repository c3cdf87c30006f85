"""Properties in two languages, matched by an entity-attribute factor graph (Zhang et al.'s EAFG).

Each candidate pair is a variable. Its own features speak for it; a correlation factor joins it to a pair
whose properties are related to its two, in both sources; and a property has one partner at most.

Ours: the features, the measure of correlation, and the prior weights, which let it run without labels.
Mappings of properties in the input alignment are labels, from which the weights are learned.
"""

import numpy as np
import polars as pl

from kgweld.graph.model import row_number
from kgweld.schema.elements import PROPERTY
from kgweld.schema.methods.anchors import anchors_of, node, with_namesakes
from kgweld.schema.methods.correlations import correlated_pairs, correlation
from kgweld.schema.methods.extents import features
from kgweld.schema.methods.factors import FactorGraph
from kgweld.schema.methods.instances import Facts
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, figure, listed, scored
from kgweld.schema.methods.phrases import grams
from kgweld.schema.methods.sets import Sets, tf_idf, union
from kgweld.schema.result import PAIR

# Prior weights, in log-odds.
_BIAS, _CORRELATION = -4.0, 2.0
_FEATURES = {"facts": 6.0, "entities": 2.0, "values": 2.5, "classes": 4.5, "names": 4.0}
_CANDIDATES = 4
# Agreement on few facts is shrunk, as if this many more had disagreed.
_DOUBT = 1.0


def eafg(job: Job, given: pl.DataFrame, correlations: bool) -> Measure:
    labelled = given.filter(job.of("left", "kind") == PROPERTY, ~pl.col("inverse"))
    labelled = labelled.select(*PAIR, label=(pl.col("relation") == "=").cast(pl.Float64))
    pairs = _featured(job, anchors_of(with_namesakes(job, given)), labelled)
    pairs = pairs.join(labelled, on=PAIR, how="left", maintain_order="left").with_columns(pair=row_number())
    edges = correlated_pairs(job, pairs if correlations else pairs.clear())
    graph = FactorGraph(
        pairs.select(pl.lit(1.0), *_FEATURES).to_numpy(),
        edges["pair", "pair_right"].to_numpy().T,
        edges["strength"].to_numpy(),
        pairs[PAIR].to_numpy().T,
    )
    labels = pairs["label"].to_numpy()
    weights = graph.learn(np.array([_BIAS, *_FEATURES.values(), _CORRELATION]), labels)
    chance, _, support = graph.infer(weights, labels)
    said = ", ".join(f"{name} {{}}" for name in _FEATURES)
    reason = pl.format(
        f"They agree in {said}. The matches of related properties add {{}} to the log-odds.",
        *map(figure, _FEATURES),
        figure(pl.lit(pl.Series(support))),
    )
    return listed(scored(pairs.with_columns(confidence=chance, reason=reason), "structure"))


def _featured(job: Job, anchors: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    """The candidates, with how far they agree in each feature."""
    is_property = job.of("element", "kind") == PROPERTY
    stated, names = job.extents.facts, job.names.filter(is_property)
    spelling = grams(names["letters"], 3).with_columns(item=pl.lit(names["element"]).gather("item"))
    ends = job.links.filter(is_property, job.of("other", "kind") != PROPERTY)
    ends = ends.select(item="element", feature=pl.format("{} {}", "role", node("other", anchors)))
    datatypes = job.ontologies.datatypes.select(item="element", feature="datatype")
    sets = {
        "facts": Facts(job),
        "entities": Sets(job.terms, features(stated.filter("shared"), "entity")),
        "values": Sets(job.terms, features(stated.filter("comparable"), "value")),
        "classes": Sets(job.terms, pl.concat([ends, datatypes])),
        "names": Sets(job.terms, tf_idf(spelling)),
    }
    pairs = union(labelled, *(each.nearest(_CANDIDATES) for each in sets.values()))
    pairs = pairs.filter(job.compatible)
    shared, ours, theirs = (pl.col(name) for name in ("shared", "left_size", "right_size"))
    likeness = {
        "facts": shared / ((ours * theirs).sqrt() + _DOUBT),
        "entities": correlation(shared, ours, theirs, pl.lit(stated.filter("shared")["entity"].n_unique())),
    }
    return pairs.with_columns(
        each.compare(pairs).select(likeness.get(name, "cosine")).to_series().alias(name)
        for name, each in sets.items()
    )
