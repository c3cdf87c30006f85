"""Put the terms of a target schema at the head of the groups that mean them."""

from itertools import product
from typing import Any

import polars as pl

from kgweld.graph import Graph
from kgweld.graph.model import LINK
from kgweld.graph.records import W3C
from kgweld.graph.vocabulary import SKOS, local_name
from kgweld.schema.elements import PROPERTY, list_elements, statements_of, term
from kgweld.schema.fixed import Given
from kgweld.schema.units import conversion, units_named
from kgweld.schema.words import likeness, name_likeness, name_words, numbered_apart

_ALIKE = 0.8
# Above this many pairs of names, only those that share the start of a word are compared.
_ALL_PAIRS = 50_000
_BY_IRI, _BY_CONFIG = 3.0, 2.0


def graph_terms(graph: Graph, source: int = 0) -> pl.DataFrame:
    """A source's terms as a target: `kind`, `iri`, `minted`, `label`, `family`, `aliases`."""
    # An ontology that labels its terms does not thereby ask for rdfs:label.
    describes = pl.col("iri").str.starts_with(W3C) & ~pl.col("declared")
    terms = list_elements(graph).filter(~pl.col("reserved"), ~describes, source=source)
    others = (
        statements_of(graph, SKOS + "altLabel").group_by(term="subject").agg(aliases=term(graph, "object"))
    )
    ends = pl.Series([[local_name(iri)] for iri in terms["iri"]], dtype=pl.List(pl.String))
    aliases = pl.concat_list("label", ends, pl.col("aliases").fill_null([]))
    terms = terms.join(others, on="term", how="left", maintain_order="left")
    return terms.select("kind", "iri", "minted", "label", "family", aliases=aliases)


def header_terms(headers: list[str]) -> pl.DataFrame:
    """A table's columns as a target."""
    return pl.DataFrame({"label": headers}).with_columns(
        kind=pl.lit(PROPERTY),
        iri=pl.lit(""),
        minted=True,
        family=pl.lit(None, pl.String),
        aliases=pl.concat_list("label"),
    )


def with_target(members: pl.DataFrame, target: pl.DataFrame, given: Given) -> pl.DataFrame:
    """Add an `aimed` member for each term of the target that a group means. `bare` ones name a unit."""
    target = target.with_row_index("aim")
    known = members.filter(~pl.col("reserved")).join(
        given.members["element", "given_name"], on="element", how="left"
    )
    known = known.filter(pl.sum("uses").over("group") > 0)
    choices = pl.concat([_certain(known, target), _alike(known, target)], how="diagonal_relaxed")
    choices = choices.with_columns(unit=units_named(choices["alias"]))
    by_group = known.sort("element").rows_by_key("group", named=True)
    rows, taken = {}, set()
    for choice in choices.sort(-pl.col("score").round(6), "aim", "element", "unit").iter_rows(named=True):
        aim, group = target.row(choice["aim"], named=True), choice["group"]
        if group in rows or aim["aim"] in taken:
            continue
        unit = choice["unit"] if _may_be_in(choice["unit"], by_group[group]) else None
        scale = unit and _scale_to(unit, by_group[group])
        # To call numbers of an unknown unit `height_ft` would be to make something up.
        if unit and not scale and choice["score"] < _BY_CONFIG:
            continue
        taken.add(aim["aim"])
        rows[group] = choice["element"], aim["aim"], scale, bool(scale)
    schema = {"element": pl.Int32, "aim": pl.UInt32, "aim_scale": pl.Float64, "bare": pl.Boolean}
    heads = pl.DataFrame(list(rows.values()), schema, orient="row").join(target, on="aim")
    heads = heads.join(members.drop("kind", "iri", "minted", "label", "family"), on="element").sort("aim")
    heads = heads.with_columns(
        element=pl.int_range(pl.len(), dtype=pl.Int32) + members.height,
        scale=pl.coalesce("aim_scale", "scale"),
        words=name_words(heads["label"]).fill_null(heads["label"]),
        aimed=True,
    )
    # A source that only declares the term joins the group that was found to mean it.
    joined = heads.filter(~pl.col("minted")).select("kind", "iri", "group")
    members = members.update(joined.unique(["kind", "iri"]), on=["kind", "iri"]).with_columns(
        aimed=False, bare=False
    )
    return pl.concat([members, heads.select(members.columns)])


def _certain(members: pl.DataFrame, target: pl.DataFrame) -> pl.DataFrame:
    """The very term, or one that the config names."""
    same = members.join(target, on=["kind", "iri"]).select("group", "element", "aim", score=_BY_IRI)
    aliases = target.select("aim", "kind", given_name=pl.concat_list("aliases", "iri")).explode("given_name")
    # A written config names every mapping, and a member's own name there is no choice of the user's.
    renamed = members.filter((pl.min("given_name") != pl.col("label")).all().over("group"))
    named = renamed.join(aliases, on=["kind", "given_name"])
    named = named.select("group", "element", "aim", score=_BY_CONFIG, alias="given_name")
    return pl.concat([same, named], how="diagonal")


def _alike(members: pl.DataFrame, target: pl.DataFrame) -> pl.DataFrame:
    aliases = target.select("aim", "kind", "aliases", aim_family="family").explode("aliases")
    aliases = aliases.with_columns(aim_words=name_words(aliases["aliases"])).drop_nulls("aim_words")
    named = members.select("group", "element", "kind", "words", "holds").drop_nulls("words")
    if named.height * aliases.height > _ALL_PAIRS:
        named, aliases = (
            side.with_columns(start=pl.col(words).str.extract_all(r"\b\w{1,4}")).explode("start")
            for side, words in ((named, "words"), (aliases, "aim_words"))
        )
    pairs = named.join(aliases, on=[key for key in ("kind", "start") if key in named])
    pairs = pairs.unique(["element", "aim", "aliases"])
    ours, theirs = pl.col("words"), pl.col("aim_words")
    misfit = (pl.col("aim_family") == "object") != (pl.col("holds") == LINK)
    pairs = pairs.with_columns(score=likeness(pairs["words"], pairs["aim_words"]).round(6)).filter(
        pl.col("score") >= _ALIKE, ~misfit.fill_null(False), ~numbered_apart(ours, theirs)
    )
    pairs = pairs.filter(
        pl.Series([_is_safe(*row) for row in pairs["words", "aim_words", "holds"].rows()], dtype=pl.Boolean)
    )
    return pairs.select(
        "group", "element", "aim", alias="aliases", score=pl.col("score") + 0.01 * (ours == theirs)
    )


def _is_safe(ours: str, theirs: str, holds: str | None) -> bool:
    """With no values to check, `lat` passes for `latitude`, but not `altitude`, nor `count` for `country`."""
    one, other = set(ours.split()), set(theirs.split())
    for short, long in (sorted(pair, key=len) for pair in product(one - other, other - one)):
        is_abbreviation = long.startswith(short) and (bool(one & other) or long == holds)
        if round(name_likeness(short, long), 6) > _ALIKE and not is_abbreviation:
            return ours.replace(" ", "") == theirs.replace(" ", "")
    return True


def _may_be_in(unit: str | None, members: list[dict[str, Any]]) -> bool:
    """No unit ends `founded_in` where it holds places, nor `price_min` where it is for `min_price`."""
    return any(
        member["holds"] in ("number", "duration")
        and (member["unit"] or unit not in (member["words"] or "").split())
        for member in members
    )


def _scale_to(unit: str, members: list[dict[str, Any]]) -> float | None:
    """What takes numbers in `unit` to those of the group, if some member's values or name give its own."""
    for member in members:
        if factor := conversion(member["unit"], unit):
            return float(member["scale"] * factor)
    return None
