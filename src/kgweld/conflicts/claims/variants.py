"""Values of one item that differ in their keys and yet agree: fuller spellings, roundings, partial lists."""

import polars as pl

from kgweld.conflicts.claims.aliases import find_aliases, find_generic_words
from kgweld.conflicts.claims.tally import Tally, shared, starts
from kgweld.conflicts.estimation.learned import Lessons
from kgweld.graph.model import LINK
from kgweld.values import ValueKind
from kgweld.values.comparators import (
    compare_angles,
    compare_dates,
    compare_numbers,
    compare_people,
    compare_points,
    usual_widths,
)
from kgweld.values.relations import RELATION
from kgweld.values.text_comparator import IS_CATEGORY, compare_texts

# Each value is compared with this many of its item's best supported, which keeps the work linear.
_RIVALS = 24
_BATCH = 200_000
_COMPARATORS = {
    ValueKind.DATE.value: compare_dates,
    ValueKind.TIME.value: compare_dates,
    ValueKind.PEOPLE.value: compare_people,
    ValueKind.POINT.value: compare_points,
    **dict.fromkeys([ValueKind.NUMBER.value, ValueKind.DURATION.value], compare_numbers),
    **dict.fromkeys([ValueKind.LATITUDE.value, ValueKind.LONGITUDE.value], compare_angles),
    **dict.fromkeys([ValueKind.NAME.value, ValueKind.CODE.value, ValueKind.TEXT.value], compare_texts),
}
_RELATION = pl.Schema(
    {"value": pl.Int32(), "other": pl.Int32(), "relation": RELATION, "closeness": pl.Float64()}
)


def relate_values(tally: Tally, attributes: pl.DataFrame, lessons: Lessons) -> tuple[Tally, pl.DataFrame]:
    """Merge the values that are one, and say how the rest are related.

    The relations have `value`, `other`, `relation` and `closeness`, as the comparators give them.
    """
    found = [_relate(tally, batch, lessons) for batch in _batches(_rivals(tally, attributes))]
    relations = pl.concat([pl.DataFrame(schema=_RELATION), *found])
    merges = _merges(relations.filter(pl.col("relation") == "same"), tally)
    relations = relations.filter(pl.col("relation") != "same")
    if len(merges):
        relations = _renumbered(relations, merges)
    # What is part of another in one spelling and holds it in a second is neither.
    agreeing = relations.filter(pl.col("relation") != "near")
    turned = agreeing.select(value="other", other="value")
    return tally.merged(merges), relations.join(turned, on=["value", "other"], how="anti")


def _batches(values: pl.DataFrame) -> list[pl.DataFrame]:
    """Whole items of one kind, and not so many that their pairs fill the memory."""
    values = values.filter(pl.col("kind").is_in(list(_COMPARATORS))).sort("attribute", maintain_order=True)
    batch = pl.when(starts("item")).then(pl.int_range(pl.len()) // _BATCH).forward_fill()
    return values.with_columns(batch=batch).partition_by("kind", "batch")


def _relate(tally: Tally, values: pl.DataFrame, lessons: Lessons) -> pl.DataFrame:
    compare = _COMPARATORS[values["kind"][0]]
    values = tally.read(values, text="value", key="key", number="number")
    if compare is compare_texts:
        values = _with_categories(values, lessons)
    elif compare in (compare_numbers, compare_angles):
        widths = lessons.settle("widths", usual_widths(values).drop_nulls().sort("attribute"), "attribute")
        widths = widths.unique("attribute", keep="first")
        values = values.join(widths, on="attribute", how="left", maintain_order="left")
    pairs = _pairs(values)
    compared = compare(values, pairs)
    related = compared.drop_nulls("relation").select(*_RELATION)
    if compare is not compare_texts:
        return related
    broader = compared.filter("broader", pl.col("relation").is_null())
    related = pl.concat([related, find_generic_words(tally, values, broader, lessons).select(*_RELATION)])
    aliases = find_aliases(tally, values, pairs, lessons)
    either_way = related.filter(pl.col("relation") != "near").select("value", "other")
    either_way = pl.concat([either_way, either_way.select(value="other", other="value")])
    return pl.concat([related, aliases.join(either_way, on=["value", "other"], how="anti")])


def _with_categories(values: pl.DataFrame, lessons: Lessons) -> pl.DataFrame:
    words = values.select("attribute", pl.col("key").hash(seed=0))
    known = lessons.settle("categories", words.filter(IS_CATEGORY).unique().sort(pl.all()), *words.columns)
    return values.with_columns(category=words.to_struct().is_in(known.to_struct().implode()))


def _renumbered(relations: pl.DataFrame, merges: pl.DataFrame) -> pl.DataFrame:
    """Merging closes the gaps that it leaves among the ids."""
    gone = merges["value"].sort()
    relations = relations.with_columns(pl.col("value", "other").replace(merges["value"], merges["into"]))
    relations = relations.with_columns(
        relations[side] - gone.search_sorted(relations[side]).cast(pl.Int32) for side in ("value", "other")
    )
    relations = relations.filter(pl.col("value") != pl.col("other"))
    return relations.group_by("value", "other").agg(pl.col("relation").min(), pl.col("closeness").max())


def _rivals(tally: Tally, attributes: pl.DataFrame) -> pl.DataFrame:
    """The values that share their item with another, with a `row` of theirs, their `votes` and `kind`."""
    comparable = attributes.select(
        (pl.col("kind") != LINK) & (~pl.col("many_valued") | (pl.col("kind") == ValueKind.PEOPLE))
    ).to_series()
    rows = tally.rows.select("item", "attribute", "value", "source", "row")
    rows = rows.filter(comparable.gather(rows["attribute"]), shared("item"))
    text = tally.claims["value"].gather(rows["row"])
    # A value is compared in its longest spelling, whatever the order of rows.
    spelling = text.str.len_bytes() + text.hash(seed=0) / 2.0**64
    values = (
        rows.with_columns(vote=starts("value", "source"), spelling=spelling)
        .group_by("value", maintain_order=True)
        .agg(
            pl.col("item", "attribute").first(), pl.col("row").min_by("spelling"), votes=pl.col("vote").sum()
        )
    )
    values = values.filter(shared("item"))
    return values.with_columns(kind=attributes["kind"].gather(values["attribute"]))


def _pairs(values: pl.DataFrame) -> pl.DataFrame:
    """Row numbers `left` and `right` of rival values, each pair both ways."""
    values = values.select("item", "votes").with_row_index("left")
    crowded = values.filter(pl.col("item") == pl.col("item").shift(_RIVALS))["item"].implode()
    trailing = values.filter(pl.col("item").is_in(crowded)).filter(
        pl.col("votes").rank("ordinal", descending=True).over("item") > _RIVALS
    )
    trails = pl.col("left").is_in(trailing["left"].implode())
    pairs = values.select("item", "left").join(values.filter(~trails).select("item", right="left"), on="item")
    pairs = pairs.select("left", "right").filter(pl.col("left") != pl.col("right"))
    return pl.concat([pairs, pairs.filter(trails).select(left="right", right="left")])


def _merges(same: pl.DataFrame, tally: Tally) -> pl.DataFrame:
    """Each vaguer spelling joins the best supported fuller one: `J. Smith` does not make John into Jane."""
    same = same.join(
        same.select(value="other", other="value", mutual=True), on=["value", "other"], how="left"
    )
    same = same.filter(pl.col("mutual").is_null() | (pl.col("other") < pl.col("value")))
    rows = tally.rows.filter(pl.col("value").is_in(same["other"].implode()))
    same = same.join(tally.votes(rows).group_by(other="value").len("votes"), on="other").sort(
        "votes", "other"
    )
    merges = same.unique("value", keep="last").select("value", into="other")
    for _ in range(_RIVALS.bit_length()):
        merges = merges.with_columns(pl.col("into").replace(merges["value"], merges["into"]))
    # A chain that never ends is a circle, and stays unmerged.
    return merges.filter(~pl.col("into").is_in(merges["value"].implode()))
