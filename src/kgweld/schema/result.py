"""What schema matching hands to the later stages, and what its matchers hand to each other."""

from dataclasses import dataclass

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.vocabulary import local_name

BELIEVED = 0.5

# What every matcher proposes. `left` < `right` are elements; the strongest proposals are accepted first.
# `relation` is "=", "<" (left is a kind of right), ">" or "%" (they share nothing).
PAIR = ["left", "right"]
PROPOSALS = pl.Schema(
    {
        "left": pl.Int32,
        "right": pl.Int32,
        "relation": pl.String,
        "inverse": pl.Boolean,
        "scale": pl.Float64,
        "strength": pl.Float64,
        "confidence": pl.Float64,
        "basis": pl.String,
        "reason": pl.String,
    }
)
_DEFAULTS = {"relation": "=", "inverse": False, "scale": 1.0}


def proposals(frame: pl.DataFrame, **constants: object) -> pl.DataFrame:
    """Give a matcher's findings the common shape."""
    defaults = {name: value for name, value in _DEFAULTS.items() if name not in frame}
    filled = frame.with_columns(pl.lit(value).alias(name) for name, value in (defaults | constants).items())
    return filled.select(PROPOSALS.names()).cast(PROPOSALS)


def untaken(taken: pl.DataFrame) -> pl.Expr:
    """Whether neither term of a pair is in one of the `taken` pairs."""
    return pl.all_horizontal(~pl.col(side).is_in(taken[side].implode()) for side in PAIR)


def turned_round(mappings: pl.DataFrame, where: pl.Expr) -> pl.DataFrame:
    """These proposals say the same with `left` and `right` exchanged."""
    turned = {
        "left": pl.col("right"),
        "right": pl.col("left"),
        "relation": pl.col("relation").replace({"<": ">", ">": "<"}),
        "scale": (1 / pl.col("scale")).round_sig_figs(9),
    }
    return mappings.with_columns(
        pl.when(where).then(new).otherwise(name).alias(name) for name, new in turned.items()
    )


@dataclass(frozen=True)
class Schema:
    """The mappings between the sources' terms, and the one vocabulary that they add up to.

    mappings: `left_source`, `left`, `right_source`, `right` (terms), `kind` (class or property), `relation`,
        `inverse`, `scale` (right's numbers times this are left's), `confidence`, `basis` (values, instances,
        names, structure, meaning, background, logic or given) and `reason`.
        One IRI in two sources needs no mapping and has none.
    properties: `source`, `property`, `fused` (an IRI), `name` (unique, for people), `inverse` (swap subject
        and object) and `scale` (multiply numbers by it); a row for every property of every source. With a
        target schema, `in_target` says that it is a term of that, and `bare` that its name gives the unit.
    classes: `source`, `class`, `fused`, `name`, likewise.
    """

    mappings: pl.DataFrame
    properties: pl.DataFrame
    classes: pl.DataFrame

    def table(self, graph: Graph) -> pl.DataFrame:
        """The mappings as text, with each IRI's readable end as its label."""
        terms = pl.concat([self.mappings["left"], self.mappings["right"]]).unique()
        ends = pl.Series([local_name(iri) for iri in graph.terms["text"].gather(terms)], dtype=pl.String)
        return as_text(self.mappings, graph, pl.DataFrame({"term": terms, "label": ends}))


def as_text(mappings: pl.DataFrame, graph: Graph, labels: pl.DataFrame) -> pl.DataFrame:
    """`Schema.mappings` with source names, IRIs, and the `label` of each `term`."""
    sources = pl.Series([source.name for source in graph.sources], dtype=pl.String)
    sides = []
    for side in ("left", "right"):
        labelled = mappings[side].replace_strict(labels["term"], labels["label"], return_dtype=pl.String)
        sides += [
            sources.gather(mappings[f"{side}_source"]).alias(f"{side}_source"),
            graph.terms["text"].gather(mappings[side]).alias(side),
            labelled.cast(pl.String).alias(f"{side}_label"),
        ]
    return pl.DataFrame(sides).hstack(mappings.drop("left_source", "left", "right_source", "right"))
