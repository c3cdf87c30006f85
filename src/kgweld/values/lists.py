"""Lists inside a cell."""

import polars as pl

from kgweld.values.people import split_people
from kgweld.values.text import rewrite, unescape

SEPARATORS = ("|", ";", ",")
# The `separator` of a column of people, whose lists are joined in many ways.
NAMES = "names"
_BRACKETED = r"""^\[\s*(?:["'].*["']|[0-9, ]+)\s*\]$"""
_LEAST_SHARE = 0.03
_MOST_WORDS = 4
_MOST_CLAUSES = 0.25
# In a list, the items that come later also come first in other cells. In `Paris, Texas` they do not.
_LEAST_RECURRENCE = 0.3


def find_separators(sample: pl.DataFrame) -> pl.DataFrame:
    """Columns `group` and `separator`, for the groups whose cells are lists."""
    sample = sample.select("group", item=unescape(sample["item"]))
    found = [pl.DataFrame(schema={"group": sample["group"].dtype, "separator": pl.String})]
    for separator in SEPARATORS:
        has = pl.col("item").str.contains(separator, literal=True)
        cells = sample.filter(has.mean().over("group") >= _LEAST_SHARE)
        if len(cells):
            found.append(_listing_groups(cells, separator).with_columns(separator=pl.lit(separator)))
    return pl.concat(found).unique("group", keep="first")


def _listing_groups(cells: pl.DataFrame, separator: str) -> pl.DataFrame:
    item, later = pl.col("item"), pl.col("later")
    items = (
        cells.with_row_index("cell")
        .with_columns(bracketed=item.str.contains(_BRACKETED), item=_split(separator))
        .explode("item")
        .with_columns(_trimmed(), later=~pl.col("cell").is_first_distinct())
        .filter(item != "")
        .with_columns(recurs=(~later).any().over("group", "item"))
    )
    broken = item.str.count_matches(r"[(\[{]") != item.str.count_matches(r"[)\]}]")
    short = item.str.count_matches(" ", literal=True).mean() < _MOST_WORDS
    recurring = pl.col("recurs").filter(later).mean() >= _LEAST_RECURRENCE
    codes = item.str.contains(r"^(?:[A-Z]{2,4}|[a-z]{2,3}(?:-[A-Z]{2})?|https?://\S+|\S+@\S+)$").mean() > 0.9
    evident = recurring | codes | (pl.col("bracketed").mean() > 0.5)
    if separator != ",":
        usual = pl.col("cell").filter(later).n_unique() * 4 >= pl.col("cell").n_unique()
        # Sentences have semicolons too.
        prose = item.str.contains(r", \p{Ll}").mean() > _MOST_CLAUSES if separator == ";" else pl.lit(False)
        evident |= usual & ~prose
    groups = items.group_by("group").agg(lists=short & evident & later.any() & (broken.mean() < 0.05))
    return groups.filter("lists").select("group")


def _split(separator: str | pl.Expr) -> pl.Expr:
    item = pl.col("item")
    return (
        pl.when(item.str.contains(_BRACKETED))
        .then(item.str.strip_chars("[]"))
        .otherwise(item)
        .str.split(separator)
    )


def _unbracketed(text: pl.Series) -> pl.Series:
    """`['Ann Lee', 'Foster, Ian']` as `Ann Lee;Foster, Ian`."""
    return rewrite(
        text,
        _BRACKETED,
        lambda lists: lists.str.strip_chars("[]\"' ").str.replace_all(r"""["'], ?["']""", ";"),
    )


def _trimmed() -> pl.Expr:
    return pl.col("item").str.strip_chars().str.replace(r"""^(?:"(.*)"|'(.*)')$""", "${1}${2}")


def split_lists(cells: pl.DataFrame) -> pl.DataFrame:
    """A row for each item of each cell, split at its `separator`. A cell with no item stays whole."""
    people = cells.filter(pl.col("separator") == NAMES)
    others = cells.filter(pl.col("separator") != NAMES)
    others = others.with_columns(whole="item", item=unescape(others["item"])).with_columns(
        _split(pl.col("separator"))
    )
    people = people.with_columns(whole="item", item=split_people(_unbracketed(people["item"])))
    items = pl.concat([others, people]).explode("item").with_columns(_trimmed().replace("", None))
    first = pl.struct("cell", "item").is_first_distinct()
    items = items.filter(first, pl.col("item").is_not_null() | (pl.col("item").count().over("cell") == 0))
    return items.with_columns(pl.col("item").fill_null(pl.col("whole"))).drop("whole")
