"""Values of one item that differ in their keys and yet agree: fuller spellings, roundings, partial lists."""

import polars as pl

from kgweld.conflicts.aliases import find_aliases
from kgweld.conflicts.cardinality import LINK
from kgweld.conflicts.tally import Tally, shared, starts
from kgweld.values import ValueKind
from kgweld.values.comparators import (
    RELATION,
    compare_angles,
    compare_dates,
    compare_numbers,
    compare_people,
    compare_texts,
)

# Each value is compared with this many of its item's best supported, which keeps the work linear.
_RIVALS = 24
_COMPARATORS = {
    ValueKind.DATE.value: compare_dates,
    ValueKind.TIME.value: compare_dates,
    ValueKind.PEOPLE.value: compare_people,
    **dict.fromkeys([ValueKind.NUMBER.value, ValueKind.DURATION.value], compare_numbers),
    **dict.fromkeys([ValueKind.LATITUDE.value, ValueKind.LONGITUDE.value], compare_angles),
    **dict.fromkeys([ValueKind.NAME.value, ValueKind.CODE.value, ValueKind.TEXT.value], compare_texts),
}
_RELATION = {"value": pl.Int32, "other": pl.Int32, "relation": RELATION, "closeness": pl.Float64}


def relate_values(tally: Tally, attributes: pl.DataFrame) -> tuple[Tally, pl.DataFrame]:
    """Merge the values that are one, and say how the rest are related.

    The relations have `value`, `other`, `relation` and `closeness`, as the comparators give them.
    """
    values = _rivals(tally, attributes)
    found = [pl.DataFrame(schema=_RELATION)]
    for (kind,), part in values.partition_by("kind", as_dict=True).items():
        if kind not in _COMPARATORS:
            continue
        pairs = _pairs(part)
        related = _COMPARATORS[kind](part, pairs).drop_nulls("relation").select(*_RELATION)
        found.append(related)
        if _COMPARATORS[kind] is compare_texts:
            agreeing = related.filter(pl.col("relation") != "near")
            aliases = find_aliases(tally, part, pairs).join(agreeing, on=["value", "other"], how="anti")
            found.append(
                aliases.join(agreeing, left_on=["value", "other"], right_on=["other", "value"], how="anti")
            )
    relations = pl.concat(found)
    merges = _merges(relations.filter(pl.col("relation") == "same"), values)
    relations = relations.filter(pl.col("relation") != "same")
    if len(merges):
        relations = _renumbered(relations, merges)
    # What is part of another in one spelling and holds it in a second is neither.
    near = pl.col("relation") == "near"
    agreeing = relations.filter(~near)
    turned = agreeing.select(value="other", other="value")
    return tally.merged(merges), relations.join(turned, on=["value", "other"], how="anti")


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
    """The values that share their item with another, with their `votes`, `text`, `key`, `number` and `kind`."""
    comparable = attributes.select(
        (pl.col("kind") != LINK) & (~pl.col("many_valued") | (pl.col("kind") == ValueKind.PEOPLE))
    ).to_series()
    rows = tally.rows.filter(comparable.gather(tally.rows["attribute"]), shared("item"))
    disputed = rows.filter(starts("value")).filter(shared("item"))["value"]
    rows = tally.read(rows.filter(pl.col("value").is_in(disputed.implode())), text="value")
    values = rows.group_by("value").agg(
        pl.col("item", "attribute").first(),
        pl.col("row").get(pl.col("text").arg_max()),
        votes=pl.col("source").n_unique(),
    )
    values = tally.read(values.sort("value"), text="value", key="key", number="number")
    return values.with_columns(kind=attributes["kind"].gather(values["attribute"]))


def _pairs(values: pl.DataFrame) -> pl.DataFrame:
    """Row numbers `left` and `right` of rival values, each pair both ways."""
    values = values.select("item", "votes").with_row_index("left")
    leading = values.filter(pl.col("votes").rank("ordinal", descending=True).over("item") <= _RIVALS)
    pairs = values.join(leading.select("item", right="left"), on="item").filter(
        pl.col("left") != pl.col("right")
    )
    pairs = pairs.select("left", "right")
    turned = pairs.filter(~pl.col("left").is_in(leading["left"].implode())).select(left="right", right="left")
    return pl.concat([pairs, turned])


def _merges(same: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    """Each vaguer spelling joins the best supported fuller one: `J. Smith` does not make John into Jane."""
    same = same.join(
        same.select(value="other", other="value", mutual=True), on=["value", "other"], how="left"
    )
    same = same.filter(pl.col("mutual").is_null() | (pl.col("other") < pl.col("value")))
    same = same.join(values.select("votes", other="value"), on="other").sort("votes", "other")
    merges = same.unique("value", keep="last").select("value", into="other")
    for _ in range(_RIVALS.bit_length()):
        merges = merges.with_columns(pl.col("into").replace(merges["value"], merges["into"]))
    # A chain that never ends is a circle, and stays unmerged.
    return merges.filter(~pl.col("into").is_in(merges["value"].implode()))
