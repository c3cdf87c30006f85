"""What a graph calls its things."""

from urllib.parse import unquote

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.vocabulary import SAME_AS

LONGEST_NAME = 150
_NOUN = (
    "(?:names?|labels?|title|alias(?:es)?|synonyms?|abbreviation|acronym|spellings?|translations?|known as)"
)
_OTHER = (
    "alt|alternat(?:e|ive)|hidden|former|birth|nick|short|full|long|native|official|latin|exact|other|also"
)
_MAIN = r"^(?:(?:pref|preferred|common|display|has) ?)?(?:name|label|title)(?: en| common)?$"
_ALIAS = rf"^(?:has )?(?:(?:{_OTHER}) ?)*{_NOUN}(?: (?:{_OTHER}|common|[a-z]{{2}}))?$"
# With more things to a value than this, on average, a property is a category and not a name.
_MOST_NAMESAKES = 2
# A column that repeats the name of this share of its things holds other names for them.
_ECHOES, _OWN, _FEWEST_ECHOED = 0.1, 0.95, 30
_COLUMN = ["source", "predicate"]
_HASH = r"[0-9a-f]{10}|^[A-Za-z]{0,4}[-_]?[0-9]+$"


def in_words(iris: pl.Series) -> pl.Series:
    """The last part of each IRI, with spaces for its underscores and before its inner capitals."""
    ends = iris.str.strip_chars_end("/#").str.extract(r"[^/#]*$", 0)
    escaped = ends.str.contains("%", literal=True).arg_true()
    if len(escaped):
        ends = ends.scatter(escaped, [unquote(end) for end in ends.gather(escaped)])
    return ends.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2").str.replace_all("_", " ").str.strip_chars()


def find_names(graph: Graph, wordy: pl.DataFrame) -> pl.DataFrame:
    """`term`, `name`, `alias`, and the `predicate` that gave it. A thing's best name comes first.

    wordy: `source`, `subject`, `predicate`, `text`, `key` and `foreign` of the literals that could be names.
    """
    wordy = wordy.filter(pl.col("text").str.len_chars() <= LONGEST_NAME)
    said = wordy.join(_ranked(graph, wordy), on=_COLUMN)
    is_first = pl.col("rank") == pl.col("rank").min().over("subject")
    # A column that does not say that it is a name stands in only where there is none that does.
    said = said.with_columns(is_first=is_first, is_name=pl.col("certain") | (is_first & pl.col("stands_in")))
    echoes = (pl.col("is_name").any().over("subject", "key") & ~pl.col("is_name")).alias("echo")
    said = said.with_columns(echoes).filter(
        pl.col("is_name") | (pl.col("is_own") & (pl.col("echo").mean().over(_COLUMN) >= _ECHOES))
    )
    names = said.select(
        "predicate",
        "foreign",
        "rank",
        term="subject",
        name="text",
        alias=~pl.col("is_first") & ~pl.col("main"),
    )
    names = names.sort("term", "alias", "foreign", "rank", "name").drop("foreign", "rank")
    return pl.concat([names, _from_ids(graph, names)], how="diagonal_relaxed")


def _ranked(graph: Graph, wordy: pl.DataFrame) -> pl.DataFrame:
    """The properties that could name things, by `rank`. One `is_own` if hardly two things share a value."""
    text = pl.col("text")
    columns = wordy.group_by(_COLUMN).agg(
        values=text.n_unique(),
        things=pl.col("subject").n_unique(),
        latin=text.str.contains(r"^\p{Latin}").mean().round(1),
        lettered=text.str.contains(r"\p{Ll}|\p{Lo}").mean().round(1),
    )
    path = in_words(graph.terms["text"].gather(columns["predicate"])).str.to_lowercase()
    header = path.str.replace_all(r"[.\-]", " ")
    main = header.str.contains(_MAIN)
    columns = columns.with_columns(
        main=main,
        certain=main | header.str.contains(_ALIAS) | path.str.contains(rf"^{_NOUN}\."),
        says=header.str.contains(_NOUN),
        english=header.str.contains(r"\b(?:en|eng|english)\b"),
    )
    named = pl.col("things").filter("certain").max().over("source").fill_null(0)
    columns = columns.with_columns(
        # Where most things have a proper name, the others have none.
        stands_in=(pl.col("values") * _MOST_NAMESAKES >= pl.col("things")) & (named * 2 < pl.col("things")),
        is_own=(pl.col("values") >= _OWN * pl.col("things")) & (pl.col("things") >= _FEWEST_ECHOED),
    )
    order = ["main", "certain", "stands_in", "says", "lettered", "latin", "english", "values", "predicate"]
    return (
        columns.filter(pl.any_horizontal("certain", "stands_in", "is_own"))
        .sort(order, descending=True)
        .with_row_index("rank")
    )


def _from_ids(graph: Graph, names: pl.DataFrame) -> pl.DataFrame:
    """What has no name goes by its IRI or its id, or by those of what it is the same as."""
    records = graph.records.unique("term").filter(~pl.col("term").is_in(names["term"].implode()))
    records = records.filter(graph.terms["kind"].gather(records["term"]) != Kind.BLANK)
    same = graph.statements.filter(pl.col("predicate").eq_missing(graph.iri(SAME_AS)))
    lent = same.select(term="subject", by="object").join(records, on="term", how="semi")
    own = records.select("term", by="term").join(lent, on="term", how="anti")
    ids = pl.concat([own, lent])
    named = ids.select("term", name=in_words(graph.terms["text"].gather(ids["by"])), alias=False)
    return named.filter(pl.col("name").str.contains(r"\p{L}"), ~pl.col("name").str.contains(_HASH)).sort(
        "term", "name"
    )
