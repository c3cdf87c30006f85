"""What to call each entity in front of people."""

import polars as pl

from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import RDFS, SKOS
from kgweld.run.stages.entities import ROW_HASH, Entities, source_names
from kgweld.values import ValueKind

# With more records to a value than this, on average, a property is a category and not a name.
MOST_NAMESAKES = 2

WORDY = [ValueKind.NAME.value, ValueKind.TEXT.value, ValueKind.PEOPLE.value]
SAYS_NAME = r"(?i)name|label|title"
IS_NAME = r"(?i)^(?:name|(?:pref)?label|title)$"
_SAYS_PROSE = r"(?i)description|comment|summary|abstract"
_ADDRESS = r"^\S+@\S+$"


def known_as(
    graph: Graph, entities: Entities, facts: pl.DataFrame, attributes: pl.DataFrame, cells: pl.DataFrame
) -> pl.Series:
    """An entity's first value of the most name-like property that it has, else its first record's id.

    The bare names of a file of triples yield only to a property that says it is a name.
    """
    wordy = _wordy(facts, cells)
    terms = cells["object"].gather(wordy["cell"])
    candidates = wordy.select(
        "entity",
        "cell",
        rank=attributes["rank"].gather(wordy["attribute"]),
        is_said=attributes["name"].str.contains(SAYS_NAME).gather(wordy["attribute"]),
        foreign=is_foreign(graph.terms["language"].gather(terms)),
    )
    order = ["rank", "foreign", "cell"]
    if entities.aliased_sources:  # Of a thing's names, the fullest.
        candidates = candidates.with_columns(
            short=-cells["claimed"].str.len_chars().cast(int).gather(wordy["cell"])
        )
        order.insert(2, "short")
    chosen = candidates.drop_nulls("rank").sort(order).unique("entity", keep="first")
    names = pl.repeat(None, entities.table.height, dtype=pl.String, eager=True)
    names = names.scatter(chosen["entity"], cells["claimed"].gather(chosen["cell"]))
    bare = _bare_names(graph, entities).join(chosen.filter("is_said"), on="entity", how="anti")
    names = names.scatter(bare["entity"], bare["id"])
    if "name" in entities.table:
        names = entities.table["name"].fill_null(names)
    unnamed = names.is_null().arg_true()
    return names.scatter(unnamed, _from_ids(graph, entities, unnamed)).alias("name")


def is_foreign(language: pl.Series) -> pl.Series:
    """English, or text with no language, is shown first."""
    return ~language.cast(pl.String).str.starts_with("en").fill_null(True)


def rank_names(attributes: pl.DataFrame, facts: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """Add `rank`, null for what is no name. A name tells records apart, and its property often says so."""
    told_apart = (
        _wordy(facts, cells)
        .group_by("attribute")
        .agg(
            count=pl.min_horizontal(pl.col("cell").n_unique(), pl.col("record").n_unique()),
            records=pl.col("record").n_unique(),
            prose=(pl.col("kind") == ValueKind.TEXT.value).mean(),
        )
    )
    # Namesakes are told apart by their source: "name (crm)".
    name = pl.col("name").str.replace(r" \(.*\)$", "").str
    weight = (
        pl.when(name.contains(IS_NAME))
        .then(8)
        .when(name.contains(SAYS_NAME))
        .then(2)
        .when(name.contains(_SAYS_PROSE))
        .then(0.25)
        .otherwise(1 - pl.col("prose") / 2)
    )
    counted = attributes.with_columns(attribute=row_number()).join(
        told_apart, on="attribute", how="left", maintain_order="left"
    )
    # A column called "title" or "label" may hold a category, but these are names however often they recur.
    surely = (name.to_lowercase() == "name") | pl.col("iri").is_in([RDFS + "label", SKOS + "prefLabel"])
    tells = pl.col("count") * MOST_NAMESAKES >= pl.col("records")
    score = pl.when(surely | tells).then(pl.col("count") * weight)
    return counted.select(*attributes.columns, rank=score.rank("ordinal", descending=True))


def _wordy(facts: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    wordy = facts.filter(pl.col("kind").is_in(WORDY), pl.col("entity").is_not_null())
    return wordy.filter(~cells["claimed"].str.contains(_ADDRESS).gather(wordy["cell"]))


def _bare_names(graph: Graph, entities: Entities) -> pl.DataFrame:
    """`entity` and its fullest or most used `id`, among rows whose id is no key's value and no hash."""
    keyed = graph.statements.filter(pl.col("predicate").is_in(sorted(graph.keys)))["source"].unique()
    records = graph.records.with_columns(entity=entities.of_record).filter(
        graph.terms["kind"].gather(graph.records["term"]) == Kind.ROW,
        ~pl.col("source").is_in(keyed.implode()),
    )
    records = records.filter(pl.col("id").str.contains(r"\pL"), ~pl.col("id").str.contains(ROW_HASH))
    if records.is_empty():
        return records
    uses = pl.concat([graph.statements["subject"], graph.statements["object"]]).alias("term").value_counts()
    ranked = records.join(uses, on="term", how="left")
    length = pl.col("id").str.len_chars() * pl.col("source").is_in(entities.aliased_sources)
    ranked = ranked.sort(length, "count", "id", descending=[True, True, False], nulls_last=True)
    return ranked.unique("entity", keep="first")


def _from_ids(graph: Graph, entities: Entities, unnamed: pl.Series) -> pl.Series:
    first = (
        entities.of_record.to_frame()
        .with_columns(record=row_number())
        .group_by("entity")
        .agg(pl.min("record"))
    )
    records = graph.records.gather(first.sort("entity")["record"].gather(unnamed))
    records = records.with_columns(
        source=source_names(graph, records["source"]).cast(pl.String),
        kind=graph.terms["kind"].gather(records["term"]),
    )
    return records.select(
        pl.when(pl.col("kind") == Kind.IRI).then("id").otherwise(pl.col("source") + ":" + pl.col("id"))
    ).to_series()
