"""The subclass pairs that are known before any learning, as `sub` and `sup` of different sources."""

import polars as pl

from kgweld.schema.methods.job import Job
from kgweld.schema.methods.names import affixed
from kgweld.schema.methods.phrases import IDEOGRAPH, phrases
from kgweld.schema.ontology.model import ancestors
from kgweld.schema.words import spaced

DIRECTED = ["sub", "sup"]

_CONJUNCTION = r"与|與|和|&|(?:\b|_)(?i:and)(?:\b|_)|(\p{Ll})And(\p{Lu})"
# A "level of material" is no material.
_PREPOSITION = r"(?i)[^\W_][ _-](?:of|for|in|on|by|with|to|from|at)[ _-]"
# "Book" ends "textbook", but "ear" ends "year".
_SHORTEST_INNER_SUFFIX = 4
_LEVELS = 6


def by_rules(job: Job) -> pl.DataFrame:
    """The pairs that the two rules make subclasses, with the `reason`.

    1. A name that ends with another, and lists nothing, is its subclass: 企业管理 of 管理.
    2. A name that lists others with 与, 和 or & is a superclass of each: 计算机与互联网 of 计算机.

    Ours: "and" lists too, a short Latin suffix must be a whole word, and a preposition breaks rule 1.
    """
    lists = pl.col("text").str.contains(_CONJUNCTION)
    affix = pl.col("affix")
    words = pl.col("phrase").str.split(" ").list.last().str.len_chars()
    suffixed = affixed(
        job.names.filter(~lists, ~spaced(job.names["text"]).str.contains(_PREPOSITION)), at_end=True
    ).filter(
        affix != pl.col("letters"),
        (affix.str.len_chars() >= words.clip(upper_bound=_SHORTEST_INNER_SUFFIX))
        | affix.str.contains(IDEOGRAPH),
    )
    items = (
        job.names.filter(lists)
        .with_columns(item=pl.col("text").str.replace_all(_CONJUNCTION, "${1}\t${2}").str.split("\t"))
        .explode("item")
    )
    items = items.with_columns(
        letters=phrases(items["item"]).str.replace_all(" ", ""), source=1 - pl.col("source")
    )
    listed = job.names.join(items, on=["source", "kind", "letters"])
    found = [
        suffixed.select(
            sub="element", sup="other", reason=pl.format("{} ends with {}.", "shown", "other_shown")
        ),
        listed.select(
            sub="element", sup="element_right", reason=pl.format('"{}" lists "{}".', "text_right", "text")
        ),
    ]
    return pl.concat(found).sort("reason").unique(DIRECTED, keep="first")


def stated(alignment: pl.DataFrame) -> pl.DataFrame:
    """The alignment as subclass pairs. An equivalence is one each way."""
    relation, plain = pl.col("relation"), alignment.filter(~pl.col("inverse"))
    return pl.concat(
        [
            plain.filter(relation.is_in(["=", "<"])).select(sub="left", sup="right"),
            plain.filter(relation.is_in(["=", ">"])).select(sub="right", sup="left"),
        ]
    )


def entailed(job: Job, known: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    """Those of the pairs that follow from the known ones and the two hierarchies."""
    itself = job.terms.select("element", other="element")
    above = pl.concat([itself, ancestors(job.parents, _LEVELS)["element", "other"]])
    reached = above.join(known, left_on="other", right_on="sub").select(sub="element", middle="sup")
    over = above.select(middle="element", sup="other")
    return (
        pairs[DIRECTED]
        .join(reached, on="sub")
        .join(over, on=["middle", "sup"], how="semi")[DIRECTED]
        .unique()
    )
