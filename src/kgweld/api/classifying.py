"""`evaluate --labels`: node classification from any model's embeddings."""

from dataclasses import replace

import polars as pl

from kgweld.errors import InputError, require_among
from kgweld.evaluation import Evaluation
from kgweld.evaluation.classes import CLASSIFIERS, MULTI_SOURCE, score_classes
from kgweld.evaluation.multi_source import MOST_SOURCES
from kgweld.formats import LINE, ReadOptions, SourceLike, read_table
from kgweld.formats.sources import is_path
from kgweld.learn.suggestions.names import Names
from kgweld.learn.trained import Trained
from kgweld.progress import step

# What heads the column of classes, the surest first.
_CLASS_HEADERS = "class", "label"
_SHAPE = "Give an entity and its class on each line."


def evaluate_classes(
    trained: Trained, labels: SourceLike, gold: SourceLike | None, classifier: str | None = None
) -> Evaluation:
    """Tell the classes in `gold` after learning those in `labels`. Without gold, cross-validate."""
    if classifier is not None:
        require_among(classifier, CLASSIFIERS, "classifier")
    names, by_source = Names(trained.data.entities, trained.names, "entities"), classifier == MULTI_SOURCE
    given = _read_classes(labels, names, by_source)
    asked = None if gold is None else _read_classes(gold, names, by_source)
    known = given.drop_nulls("row")
    taught = known if asked is None else known.join(asked, on="row", how="anti")
    if taught["class"].n_unique() < 2:
        raise InputError(
            "there are fewer than two classes to learn from.",
            file=_place(labels),
            remedy="Label entities of two classes or more, which the model knows and the gold does not list.",
        )
    with step("Classify"):
        found = score_classes(trained.predictor.embeddings(), taught, asked)
    unused = {
        "the model does not know": given.height - known.height,
        "the gold lists too": known.height - taught.height,
    }
    notes = [
        f"Left out {count:,} of the labels, whose entities {why}." for why, count in unused.items() if count
    ]
    return replace(found, lines=(*found.lines, *notes))


def _read_classes(source: SourceLike, names: Names, by_source: bool) -> pl.DataFrame:
    """`entity`, `class`, `source`, and the entity's `row` in the model if it has one."""
    place = _place(source)
    table = _columns(source, names)
    if not by_source:
        table = table.with_columns(source=pl.lit(""))
    elif "source" not in table.columns:
        raise InputError(
            f"{MULTI_SOURCE} needs to know each entity's source.",
            file=place,
            remedy='Give three columns, headed "entity", "class" and "source".',
        )
    elif (count := table["source"].n_unique()) > MOST_SOURCES:
        raise InputError(
            f"there are {count:,} sources, and {MULTI_SOURCE} takes {MOST_SOURCES} at most.",
            file=place,
            remedy="Give sources that are alike one name.",
        )
    for line in table.filter(pl.any_horizontal(pl.all().is_null()))[LINE].head(1):
        raise InputError("a cell is empty.", file=place, line=line, remedy=_SHAPE)
    if table.is_empty():
        raise InputError("holds no entity.", file=place, remedy=_SHAPE)
    table = table.with_columns(row=names.matches(table["entity"]))
    found = pl.col("row").list.len()
    for entity, line in table.filter((found > 1) | (found == 0).all()).select("entity", LINE).head(1).rows():
        try:
            names.find(entity)
        except InputError as error:
            raise InputError(error.problem, file=place, line=line, remedy=error.remedy) from None
    table = table.with_columns(pl.col("row").list.first())
    table = table.with_columns(id=pl.coalesce(names.ids.gather(table["row"]), "entity"))
    # An entity that several sources label belongs to the first by name, whatever the order of the lines.
    table = table.with_columns(pl.min("source").over("id"))
    table = table.unique(["id", "class"], keep="first", maintain_order=True)
    for entity, line in table.filter(~pl.col("id").is_first_distinct()).select("entity", LINE).head(1).rows():
        raise InputError(
            f'"{entity}" has another class on an earlier line.',
            file=place,
            line=line,
            remedy="Keep one class for each entity.",
        )
    return table.select("entity", "class", "source", "row")


def _columns(source: SourceLike, names: Names) -> pl.DataFrame:
    """`entity`, `class`, the line, and a `source` if a further column is headed so.

    A first row that has no entity and no class that recurs is a header.
    """
    table = read_table(source, ReadOptions(header=0), headed=False)
    table = table.with_columns(pl.exclude(LINE).str.strip_chars().replace("", None))
    columns = headers = [name for name in table.columns if name != LINE]
    if is_path(source) and table.height:
        first = [cell or "" for cell in table.select(columns).row(0)]
        recurs = table.select(pl.col(columns[-1]).is_duplicated().first()).item()
        # Only the exact spelling counts: a header such as "person" is often the name of a type as well.
        is_entity = first[0] in names.ids or first[0] in names.shown
        if len(columns) > 2 or not (recurs or is_entity):
            headers, table = first, table[1:]
    headed = [(header.lower(), column) for header, column in zip(headers, columns, strict=True)]
    classes = [column for word in _CLASS_HEADERS for header, column in headed if header.startswith(word)]
    if len(columns) < 2 or (len(columns) > 2 and not classes):
        raise InputError(
            "it is not clear which columns hold the entities and their classes.",
            file=_place(source),
            remedy='Give two columns, or head them "entity" and "class".',
        )
    class_column = (classes or columns[1:])[0]
    sources = [column for header, column in headed if header == "source" and len(columns) > 2][:1]
    entities = [column for header, column in headed if header == "entity"] + columns
    entity_column = next(column for column in entities if column not in (class_column, *sources))
    return table.select(
        LINE, pl.col(sources).alias("source"), **{"entity": entity_column, "class": class_column}
    )


def _place(source: SourceLike) -> str:
    return str(source) if is_path(source) else "the frame"
