"""The facts and the names that a model can learn from any source, or from a run."""

import polars as pl

from kgweld.errors import InputError
from kgweld.formats import SourceLike, read_table
from kgweld.formats.tables.shapes import LINE
from kgweld.graph import Graph, Kind
from kgweld.graph.records import METACLASSES
from kgweld.graph.vocabulary import DIFFERENT_FROM, OWL, RDF, SAME_AS, local_name
from kgweld.learn.trained import NO_NAMES
from kgweld.run.explain.lookup import RunFolder, reference
from kgweld.run.folder.layout import ENTITIES
from kgweld.run.query.dataset import Dataset
from kgweld.run.results.naming import IS_NAME, SAYS_NAME, is_foreign

# A property's values are categories if this share of its statements have a value that recurs.
RECURRING = 0.5


def source_facts(source: SourceLike) -> tuple[pl.DataFrame, pl.DataFrame]:
    return graph_facts(Dataset(source))


def graph_facts(dataset: Dataset) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`head`, `relation` and `tail` as ids; and `id` and `name`.

    Links are facts, and so are values that many things share, such as a table's categories.
    """
    graph = dataset.graph
    statements = described(graph)
    recurs = (pl.len().over("predicate", "object") > 1).mean().over("predicate") >= RECURRING
    is_category = (recurs & ~pl.col("property").str.contains(IS_NAME)) | _is_triple_file(graph)
    statements = statements.with_columns(is_category=is_category)
    kept = statements.filter(~pl.col("is_value") | pl.col("is_category"))
    ids = term_ids(graph)
    facts = pl.DataFrame(
        {"head": ids[kept["subject"]], "relation": ids[kept["predicate"]], "tail": ids[kept["object"]]}
    )
    used = pl.concat([kept["subject"], kept["predicate"], kept["object"]]).unique().sort()
    names = [
        _run_names(dataset.run) if dataset.run else NO_NAMES,
        _labels(graph, statements, ids),
        _plain_names(graph.terms[used].with_columns(id=ids[used])),
    ]
    named = pl.concat(names).filter(pl.col("id").is_in(ids[used].implode()), pl.col("name") != "")
    return facts, named.unique(maintain_order=True)


def read_names(source: SourceLike) -> pl.DataFrame:
    """A table whose first column has ids, and whose second their names."""
    table = read_table(source, headed=False).drop(LINE)
    if table.width < 2:
        raise InputError("has one column.", file=str(source), remedy="Give an id and a name on each line.")
    return table.select(id=pl.nth(0), name=pl.nth(1)).drop_nulls().with_columns(pl.all().str.strip_chars())


def described(graph: Graph) -> pl.DataFrame:
    """The statements about things. Those of edges or of identity give facts away, and axioms are none."""
    kinds, statements = (
        graph.terms["kind"],
        graph.statements.select("subject", "predicate", "object").unique(),
    )
    predicates = statements["predicate"].unique()
    edges = statements.filter(pl.col("predicate").eq_missing(graph.iri(RDF + "subject")))["subject"]
    # Such as a restriction: a class that has no name.
    classes = declared(graph)
    unnamed = classes.filter(kinds[classes] == Kind.BLANK).implode()
    statements = statements.with_columns(is_value=kinds[statements["object"]] == Kind.LITERAL)
    return with_headers(graph, statements).filter(
        kinds[statements["subject"]] != Kind.EDGE,
        ~pl.col("subject").is_in(edges.implode()),
        ~pl.col("subject").is_in(predicates.implode()),
        ~pl.col("subject", "object").is_in(unnamed),
        ~pl.col("predicate").is_in(_terms(graph, SAME_AS, DIFFERENT_FROM)),
        ~pl.col("object").is_in(_terms(graph, *METACLASSES, OWL + "NamedIndividual", OWL + "Ontology")),
    )


def declared(graph: Graph) -> pl.Series:
    """The terms that are said to be classes, properties or ontologies."""
    kinds = _terms(graph, *METACLASSES, OWL + "Ontology")
    return graph.statements.filter(pl.col("object").is_in(kinds))["subject"]


def with_headers(graph: Graph, statements: pl.DataFrame) -> pl.DataFrame:
    """Add `property`: the column's header, or the readable end of the predicate."""
    predicates = statements["predicate"].unique()
    headers = pl.Series([local_name(iri) for iri in graph.terms["text"][predicates]], dtype=pl.String)
    named = pl.DataFrame({"predicate": predicates, "property": headers})
    return statements.join(named, on="predicate", maintain_order="left")


def _is_triple_file(graph: Graph) -> bool:
    return all(file.has_triples for own in graph.sources for file in own.files)


def _terms(graph: Graph, *iris: str) -> pl.Series:
    return (
        ((graph.terms["kind"] == Kind.IRI) & graph.terms["text"].is_in(iris))
        .arg_true()
        .cast(pl.Int32)
        .implode()
    )


def term_ids(graph: Graph) -> pl.Series:
    """A row's id, a column's header, an IRI, or a value, which is quoted except in a file of triples."""
    kind, text, quoted = pl.col("kind"), pl.col("text"), not _is_triple_file(graph)
    ids = graph.terms.select(
        pl.when((kind == Kind.LITERAL) & quoted).then(pl.format('"{}"', text)).otherwise(text)
    ).to_series()
    columns = (graph.terms["kind"] == Kind.COLUMN).arg_true()
    ids = ids.scatter(columns, [local_name(iri) for iri in ids[columns]])
    return ids.scatter(graph.records["term"], graph.records["id"])


def _labels(graph: Graph, statements: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """The values of properties that say they are names, the plainest and English first."""
    labels = statements.filter("is_value", pl.col("property").str.contains(SAYS_NAME))
    # A band's "record label" is no name of the band.
    labels = labels.filter(~pl.col("is_category") | pl.col("is_category").all().over("subject"))
    terms = graph.terms[labels["object"]]
    return (
        labels.with_columns(
            id=ids[labels["subject"]],
            name=terms["text"],
            is_vague=~pl.col("property").str.contains(IS_NAME),
            is_foreign=is_foreign(terms["language"]),
        )
        .sort("is_vague", "is_foreign", "property", "name")
        .select("id", "name")
    )


def _plain_names(terms: pl.DataFrame) -> pl.DataFrame:
    """A value's text, and the readable end of an IRI."""
    values, iris = (terms.filter(kind=kind) for kind in (Kind.LITERAL, Kind.IRI))
    ends = pl.Series([local_name(iri) for iri in iris["text"]], dtype=pl.String)
    named = pl.concat([values.select("id", name="text"), iris.select("id", name=ends)])
    return named.filter(pl.col("id") != pl.col("name"))


def _run_names(run: RunFolder) -> pl.DataFrame:
    """What the run calls each entity, and then its records."""
    iri = run.manifest["entity_namespace"] + pl.col("entity")
    known = run.read(ENTITIES, lambda table: table.select(id=iri, name="known_as"))
    records = [run.clusters.select(id=iri, name=name) for name in (reference(), pl.col("id"))]
    return pl.concat([known, *records])
