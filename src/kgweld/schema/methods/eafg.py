"""Properties in two languages, matched by an entity-attribute factor graph (Zhang et al.'s EAFG).

Each candidate pair is a variable. Its own features speak for it; a correlation factor joins it to a pair whose
properties are related to its two, in both sources; and a property has one partner at most.

Ours: the features, the measure of correlation, and the prior weights, which let it run without labels. Mappings of
properties in the input alignment are labels, from which the weights are learned.
"""

import numpy as np
import polars as pl

from kgweld.graph.model import row_number
from kgweld.schema.elements import PROPERTY
from kgweld.schema.methods.anchors import anchors_of, node, with_namesakes
from kgweld.schema.methods.extents import features
from kgweld.schema.methods.factors import FactorGraph
from kgweld.schema.methods.instances import Facts
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import PAIR, Measure, figure, listed, scored
from kgweld.schema.methods.phrases import grams
from kgweld.schema.methods.sets import Sets, share, tf_idf, union

# Prior weights, in log-odds.
_BIAS, _CORRELATION = -4.0, 2.0
_FEATURES = {"facts": 6.0, "entities": 2.0, "values": 2.5, "classes": 4.5, "names": 4.0}
_CANDIDATES, _RELATED = 4, 4
# Agreement on few facts is shrunk, as if this many more had disagreed.
_DOUBT = 1.0
# The entities with most properties say least about which belong together, and cost most.
_MOST_PROPERTIES, _MOST_ENTITIES = 60, 20_000


def eafg(job: Job, given: pl.DataFrame, correlations: bool) -> Measure:
    labelled = given.filter(job.of("left", "kind") == PROPERTY, ~pl.col("inverse"))
    labelled = labelled.select(*PAIR, label=(pl.col("relation") == "=").cast(pl.Float64))
    pairs = _featured(job, anchors_of(with_namesakes(job, given)), labelled)
    pairs = pairs.join(labelled, on=PAIR, how="left", maintain_order="left").with_columns(pair=row_number())
    related = _related(job)
    edges = _edges(pairs, related if correlations else related.clear())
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
        *map(figure, [*_FEATURES, pl.lit(pl.Series(support))]),
    )
    return listed(scored(pairs.with_columns(confidence=chance, reason=reason), "structure"))


def _featured(job: Job, anchors: pl.DataFrame, labelled: pl.DataFrame) -> pl.DataFrame:
    """The candidates, with what they share: facts, the entities that have them, values, classes and spelling."""
    is_property = job.of("element", "kind") == PROPERTY
    stated, names = job.extents.facts, job.names.filter(is_property)
    spelling = grams(names["letters"], 3).with_columns(item=pl.lit(names["element"]).gather("item"))
    ends = job.links.filter(is_property, job.of("other", "kind") != PROPERTY)
    ends = ends.select(item="element", feature=pl.format("{} {}", "role", node("other", anchors)))
    datatypes = job.ontologies.datatypes.select(item="element", feature="datatype")
    facts = Facts(job)
    others = {
        "entities": Sets(job.terms, features(stated.filter("shared"), "entity")),
        "values": Sets(job.terms, features(stated.filter("comparable"), "value")),
        "classes": Sets(job.terms, pl.concat([ends, datatypes])),
        "names": Sets(job.terms, tf_idf(spelling)),
    }
    pairs = union(labelled, *(sets.nearest(_CANDIDATES) for sets in (facts, *others.values())))
    pairs = pairs.filter((job.of("left", "family") == job.of("right", "family")).fill_null(True))
    agreement = share("shared", (pl.col("left_size") * pl.col("right_size")).sqrt() + _DOUBT)
    return pairs.with_columns(
        facts.compare(pairs).select(facts=agreement).to_series(),
        *(sets.compare(pairs)["cosine"].alias(name) for name, sets in others.items()),
    )


def _related(job: Job) -> pl.DataFrame:
    """`element`, `other`, `how`, `strength`: properties of one source that are inverses, nested or used together."""
    ontologies, used = job.ontologies, job.extents.facts["element", "entity"].unique()
    used = used.with_columns(source=job.of("element", "source"))
    sampled = (
        pl.col("entity").rank("dense").over("source")
        % (pl.n_unique("entity").over("source") // _MOST_ENTITIES + 1)
        == 0
    )
    used = used.filter(sampled, pl.len().over("source", "entity") <= _MOST_PROPERTIES)
    used = used.with_columns(uses=pl.len().over("element").cast(pl.Float64))
    together = (
        used.join(used, on=["source", "entity"])
        .group_by("element", other="element_right")
        .agg(strength=pl.len() / (pl.first("uses") * pl.first("uses_right")).sqrt())
        .filter(pl.col("element") != pl.col("other"))
        .sort("element", -pl.col("strength"), "other")
        .filter(pl.int_range(pl.len()).over("element") < _RELATED)
    )
    nested = job.parents.filter(job.of("element", "kind") == PROPERTY)
    declared = (links.with_columns(strength=1.0) for links in (ontologies.inverses, nested))
    return pl.concat(links.with_columns(how=how) for how, links in enumerate([together, *declared]))


def _edges(pairs: pl.DataFrame, related: pl.DataFrame) -> pl.DataFrame:
    """Two pairs are joined when their left properties are related as their right ones are."""
    pairs = pairs["pair", "left", "right"]
    found = (
        pairs.join(related, left_on="left", right_on="element")
        .join(pairs.select(other="left", partner="right", pair_right="pair"), on="other")
        .join(related.rename({"element": "right", "other": "partner"}), on=["right", "partner", "how"])
    )
    ends = "pair", "pair_right"
    return (
        found.group_by(pair=pl.min_horizontal(ends), pair_right=pl.max_horizontal(ends))
        .agg(strength=(pl.col("strength") * pl.col("strength_right")).max())
        .sort(ends)
    )
