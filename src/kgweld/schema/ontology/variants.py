"""Names written as the other ontology would write them: with its acronyms and its compound words."""

import polars as pl

from kgweld.graph.model import row_number
from kgweld.schema.elements import PROPERTY
from kgweld.schema.ontology.lexicon import distinct_names

_LONGEST_ACRONYM = 5
_ACRONYM, _BARE_ACRONYM, _COMPOUND = 0.95, 0.72, 1.0
_SHORTEST_COMPOUND = 6
_SHORTENED = 0.95


def without_obvious(names: pl.DataFrame, datatypes: pl.DataFrame) -> pl.DataFrame:
    """Add each property's names without what goes without saying: "by", and its datatype as a last word."""
    words = pl.col("words")
    types = datatypes.select("element", type=pl.col("datatype").str.extract(r"#([a-z]+)"))
    last = words.list.last()
    shorter = (
        names.filter(words.list.len() > 1, kind=PROPERTY)
        .join(types, on="element", how="left")
        .filter((last == "by") | (last == pl.col("type")))
        .with_columns(words=words.list.head(words.list.len() - 1), weight=pl.col("weight") * _SHORTENED)
        .with_columns(head=last)
    )
    return names if shorter.is_empty() else distinct_names(pl.concat([names, shorter.drop("type")]))


def with_variants(names: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """`chief executive officer` is also `ceo`, if the others have a "CEO"; `gall bladder` likewise."""
    text = pl.col("text")
    capitals = others.filter(text.str.contains(r"\p{Ll}") | (pl.col("words").list.len() == 1)).select(
        text.str.replace_all(r"(\p{Lu}\p{Ll})", " $1").str.extract_all(r"\p{Lu}{2,}").explode()
    )
    acronyms = capitals["text"].drop_nulls().unique().str.to_lowercase().implode()
    vocabulary = others["words"].explode().unique()
    compounds = vocabulary.filter(vocabulary.str.len_chars() >= _SHORTEST_COMPOUND).implode()
    words = (
        names.select(name=row_number(), word="words", place=pl.int_ranges(pl.col("words").list.len()))
        .explode("word", "place")
        .with_columns(initial=pl.col("word").str.head(1))
    )

    def runs(part: str, length: int, known: pl.Series, factor: float) -> pl.DataFrame:
        short = pl.concat_str(pl.col(part).shift(-step) for step in range(length))
        return words.select("name", "place", short=short, length=length, factor=factor).filter(
            pl.col("name") == pl.col("name").shift(1 - length), pl.col("short").is_in(known)
        )

    found = pl.concat(
        [runs("word", 2, compounds, _COMPOUND)]
        + [runs("initial", length, acronyms, _ACRONYM) for length in range(2, _LONGEST_ACRONYM + 1)]
    )
    old, place, factor = pl.col("words"), pl.col("place"), pl.col("factor")
    # Two or three letters alone could stand for many things.
    bare = (factor == _ACRONYM) & (old.list.len() == pl.col("length"))
    variants = (
        names[found["name"]]
        .hstack(found)
        .with_columns(
            words=pl.concat_list(old.list.head(place), "short", old.list.slice(place + pl.col("length"))),
            weight=pl.col("weight") * pl.when(bare).then(_BARE_ACRONYM).otherwise(factor),
            acronym=factor == _ACRONYM,
        )
    )
    names = names.with_columns(acronym=False)
    return distinct_names(pl.concat([names, variants.select(names.columns)]))
