"""Give each group of elements its direction, unit, name and IRI."""

import re
from collections.abc import Iterator
from itertools import count
from urllib.parse import quote

import polars as pl

from kgweld.errors import InputError
from kgweld.formats.lifting.minting import Mint
from kgweld.graph import Graph
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SKOS, vocabulary_name
from kgweld.schema.fixed import Given
from kgweld.schema.words import likeness


def name_groups(members: pl.DataFrame, given: Given, graph: Graph, base_iri: str) -> pl.DataFrame:
    """Add `fused` and `name` to the elements, and make `inverse` and `scale` relative to the fused term.

    A member that is `aimed`, a term of the target schema, gives its group all of these and is then dropped.
    """
    members = members if "aimed" in members else members.with_columns(aimed=False, bare=False)
    members = (
        members.join(_support(members), on="element", how="left")
        .join(given.members, on="element", how="left")
        .with_columns(pl.col("support").fill_null(0), unnamed=pl.col("words").is_null())
        .pipe(_oriented)
    )
    converted = pl.col("inverse") | (pl.col("scale") != 1)
    label = pl.col("label")
    plainest = (
        pl.col("words").str.count_matches(" "),
        label != label.str.to_lowercase(),
        label.str.len_chars(),
    )
    # A converted member's name and IRI would say the wrong direction or unit.
    leads = pl.col("aimed") == pl.col("aimed").any().over("group")
    own = pl.when(leads & ~pl.col("minted") & ~converted).then("precedence")
    best_first = ~leads, "unnamed", own, converted, -pl.col("support"), *plainest, "label", "element"
    leaders = (
        members.with_columns(own=own)
        .sort(best_first, nulls_last=True)
        .group_by("group")
        .agg(
            pl.col("kind", "label", "source", "unnamed").first(),
            pl.col("given_name").min(),
            own_iri=pl.col("iri").filter(pl.col("own") == pl.col("own").min()).first(),
            aimed=pl.any("aimed"),
            uses=pl.sum("uses"),
            size=pl.len().cast(pl.Int64),
        )
        .sort(pl.col("given_name").is_null(), ~pl.col("aimed"), -pl.col("size"), -pl.col("uses"), "group")
    )
    named = members.join(_names(leaders, graph, base_iri), on="group")
    return (
        named.with_columns(pl.col("bare").any().over("group"), in_target=pl.col("aimed").any().over("group"))
        .filter(~pl.col("aimed"))
        .sort("element")
    )


def _support(members: pl.DataFrame) -> pl.DataFrame:
    """How well each name is backed by the other names of its group, and by the kind of its values."""
    named = members.filter(pl.len().over("group") > 1)["element", "group", "words", "holds"]
    pairs = named.join(named.group_by("group", "words").len(), on="group")
    words, other = pl.col("words"), pl.col("words_right")
    alike = pl.lit(likeness(pairs["words"], pairs["words_right"])) * pl.col("len")
    # An abbreviation backs the whole word more than the word backs it.
    backing = pl.when(other.str.starts_with(words) & other.str.contains(r"^[a-z]+$") & (other != words))
    pairs = pairs.with_columns(support=backing.then(alike / 2).otherwise(alike))
    says_kind = (words == pl.col("holds")).fill_null(False).first()
    return pairs.group_by("element").agg((pl.sum("support") + 0.5 * says_kind).round(6))


def _oriented(members: pl.DataFrame) -> pl.DataFrame:
    """Direction and unit are the user's; else the target's; else of the best IRI; else of most members."""
    standard = pl.any_horizontal(pl.col("iri").str.starts_with(space) for space in (RDF, RDFS, OWL, SKOS))
    sharing = (
        -pl.len().over("group", shared).cast(pl.Int64)
        for shared in ("term", pl.col("scale").round_sig_figs(6))
    )
    best_first = members.sort(
        ~pl.col("aimed"),
        "minted",
        ~standard,
        *sharing,
        "unnamed",
        -pl.col("support"),
        pl.col("label").str.len_chars(),
        "element",
    ).with_row_index("precedence")
    anchor = pl.col("given_scale").is_not_null().arg_max()
    inverse = pl.col("inverse") != (pl.col("inverse") != pl.col("given_inverse").fill_null(False)).get(anchor)
    scale = pl.col("scale") / (pl.col("scale") / pl.col("given_scale").fill_null(1)).get(anchor)
    return best_first.with_columns(
        inverse=inverse.over("group"), scale=scale.over("group").round_sig_figs(11)
    )


def _names(leaders: pl.DataFrame, graph: Graph, base_iri: str) -> pl.DataFrame:
    """The largest group keeps a contested name; the others get their vocabulary or source after it."""
    taken: set[tuple[str, str]] = set()
    # A source may be an earlier run's output, whose IRIs were minted in the same way.
    taken_iris = set(leaders["own_iri"].drop_nulls())
    rows = []
    for group, kind, label, source, unnamed, given, own_iri in leaders.drop("aimed", "uses", "size").rows():
        if given and (kind, given.casefold()) in taken:
            raise InputError(f'two groups are given the name "{given}".', remedy="Join them or rename one.")
        origin = (own_iri and vocabulary_name(own_iri)) or graph.sources[source].name
        name = given or _free_name(kind, label, origin, unnamed and not own_iri, taken)
        iri = own_iri or next(iri for iri in _iris(base_iri, kind, name) if iri not in taken_iris)
        taken.add((kind, name.casefold()))
        taken_iris.add(iri)
        rows.append((group, iri, name))
    return pl.DataFrame(rows, {"group": pl.Int32, "fused": pl.String, "name": pl.String}, orient="row")


def _free_name(kind: str, label: str, source: str, unnamed: bool, taken: set[tuple[str, str]]) -> str:
    label = " ".join(label.split()) or kind
    name = f"{label} ({source})" if unnamed else label
    for attempt in count(1):
        if (kind, name.casefold()) not in taken:
            break
        name = f"{label} ({source} {attempt})" if attempt > 1 else f"{label} ({source})"
    return name


def _iris(base_iri: str, kind: str, name: str) -> Iterator[str]:
    slug = re.sub(r"[^\w.-]+", "_", name).strip("_.") or kind
    iri = Mint(base_iri, kind).prefix + quote(slug)
    yield iri
    yield from (f"{iri}_{attempt}" for attempt in count(2))
