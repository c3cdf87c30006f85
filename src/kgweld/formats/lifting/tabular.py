"""Turn all the tables of one source into statements."""

from collections.abc import Iterator, Sequence

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.lifting.declared import joined_pairs, with_declared
from kgweld.formats.lifting.id_spaces import Keyed, Space, find_spaces
from kgweld.formats.lifting.keys import row_ids
from kgweld.formats.lifting.minting import CLASS, COLUMN, EDGE, FILE, IRI, ROW, TEXT, Mint
from kgweld.formats.lifting.property_graphs import Edges, plain_edges, split_edges
from kgweld.formats.lifting.references import find_links, share_found
from kgweld.formats.lifting.triple_tables import is_triple_table, triple_parts
from kgweld.formats.tables.shapes import Cells
from kgweld.graph.parts import Part
from kgweld.graph.vocabulary import RDF, TYPE

_COLUMN, _VALUE = pl.col("column"), pl.col("value")


def table_parts(tables: Sequence[Cells], mint: Mint) -> Iterator[tuple[File, Part]]:
    """The statements of the tables, each batch with the file that it came from."""
    yield from ((table.file, _document_part(table, mint)) for table in tables if table.is_document)
    tables = [table for table in tables if not table.is_document]
    # `source,relation,target` beside a table of those nodes is their edge list.
    triples = [table for table in tables if is_triple_table(table) and not plain_edges(table, tables)]
    yield from triple_parts(triples, mint)
    nodes, edges = split_edges([table for table in tables if table not in triples and table.height])
    spaces = find_spaces(nodes) if nodes else []
    for space in spaces:
        for keyed in space.members:
            links = find_links(keyed, spaces)
            yield keyed.table.file, row_part(keyed, space, links, spaces, mint)
            if (
                sum(t.file is keyed.table.file and not t.nested for t in tables) == 1
                and not keyed.table.nested
                and not keyed.table.is_join
            ):
                report_choices(keyed, space, links, several=len(nodes) > 1)
    for join in (table for table in tables if table.is_join):
        yield join.file, mint.part(_sampled(joined_pairs(join, spaces), join.file))
    for table in edges:
        yield table.table.file, _edge_part(table, spaces, mint, qualified=len(edges) > 1)


def header_part(table: Cells, mint: Mint) -> Part:
    """All that a table without rows says: that its columns are properties."""
    return mint.part(
        pl.DataFrame({"column": table.columns}).select(
            line=pl.lit(None, pl.Int32),
            subject=COLUMN + _COLUMN,
            predicate=pl.lit(IRI + TYPE),
            object=pl.lit(f"{IRI}{RDF}Property"),
        )
    )


def _document_part(table: Cells, mint: Mint) -> Part:
    return mint.part(
        table.cells.select(
            "line",
            subject=pl.lit(FILE + table.name),
            predicate=COLUMN + _COLUMN.cast(pl.String),
            object=TEXT + _VALUE,
        )
    )


def report_choices(keyed: Keyed, space: Space, links: dict[str, Space], *, several: bool) -> None:
    table = keyed.table
    table.file.infer(key=keyed.key)
    if several:
        table.file.infer(entity=space.name)
    found = [
        f"{name}={to.name}" if several else name for name, to in links.items() if name not in table.links
    ]
    if found:
        table.file.infer(links=tuple(found))


def row_part(
    keyed: Keyed, space: Space, links: dict[str, Space], spaces: Sequence[Space], mint: Mint
) -> Part:
    table = keyed.table
    path = f"{table.nested}." if table.nested and space.members[0].table.nested else ""
    predicate = COLUMN + path + _COLUMN.cast(pl.String)
    value = TEXT + _VALUE
    for name, target in links.items():
        is_link = (name == _COLUMN) & _VALUE.is_in(target.ids.implode())
        value = pl.when(is_link).then(ROW + target.prefix + _VALUE).otherwise(value)
    if table.classes:
        predicate = pl.when(table.classes == _COLUMN).then(pl.lit(IRI + TYPE)).otherwise(predicate)
        value = pl.when(table.classes == _COLUMN).then(CLASS + _VALUE).otherwise(value)
    subjects = keyed.ids.select("row", subject=ROW + space.prefix + pl.col("id"))
    cells = (
        _sampled(table.cells, table.file)
        .sort("row", maintain_order=True)
        .join(subjects, on="row", maintain_order="left")
    )
    tokens = cells.select("row", "subject", "line", predicate=predicate, object=value)
    tokens = with_declared(tokens, table, keyed.key, _sampled(subjects, table.file), spaces)
    # A nested record is written out wherever it is used, but says each thing once.
    if table.nested:
        tokens = tokens.unique(["subject", "predicate", "object"], keep="first", maintain_order=True)
    return mint.part(tokens, keyed.key and path + keyed.key)


def _edge_part(edges: Edges, spaces: Sequence[Space], mint: Mint, *, qualified: bool) -> Part:
    """An edge is a statement in a graph of its own, and its attributes are statements about that graph."""
    table = edges.table
    key = edges.key if edges.key and _is_unique(table.column(edges.key)["value"]) else ""
    rows = row_ids(table, key).select(
        "row", graph=EDGE + (f"{table.name}/" if qualified else "") + pl.col("id")
    )
    rows = rows.join(table.cells.group_by("row").agg(pl.col("line").min()), on="row")
    for position, name, stated in (
        ("subject", edges.start, edges.start_space),
        ("object", edges.end, edges.end_space),
    ):
        ends = table.column(name).select(
            "row", _node(table.column(name)["value"], stated, spaces).alias(position)
        )
        rows = rows.join(ends, on="row", how="left")
    labels = table.column(edges.label or "").select("row", predicate=COLUMN + _VALUE)
    rows = rows.join(labels, on="row", how="left").with_columns(
        pl.col("predicate").fill_null(COLUMN + table.name)
    )
    is_whole = pl.col("subject").is_not_null() & pl.col("object").is_not_null()
    for row, line in rows.filter(~is_whole).sort("row")["row", "line"].iter_rows():
        text = ", ".join(table.cells.filter(row=row)["value"])
        table.file.bad_row(
            line or 0, "an edge lacks one of its ends.", f'Fill "{edges.start}" and "{edges.end}".', text
        )
    rows = _sampled(rows, table.file).filter(is_whole)
    roles = [name for name in (edges.start, edges.end, edges.label, key) if name]
    attributes = table.cells.filter(~_COLUMN.is_in(roles)).join(
        rows["row", "graph"], on="row", maintain_order="left"
    )
    about = attributes.select(
        "row", "line", subject="graph", predicate=COLUMN + _COLUMN.cast(pl.String), object=TEXT + _VALUE
    )
    return mint.part(pl.concat([rows, about], how="diagonal").sort("row", maintain_order=True))


def _sampled(rows: pl.DataFrame, file: File) -> pl.DataFrame:
    """A sample is cut only now: a key that is unique in the first rows may repeat in the rest."""
    return rows.filter(pl.col("row") < file.sample) if file.sample else rows


def _is_unique(values: pl.Series) -> bool:
    return values.n_unique() == len(values)


def _node(ids: pl.Series, stated: str | None, spaces: Sequence[Space]) -> pl.Expr:
    """The token of the node at one end: in the stated space, else in the one that has most of these ids."""
    candidates = [space for space in spaces if space.name == stated] or spaces
    prefix = max(candidates, key=lambda space: share_found(ids, space)).prefix if candidates else ""
    return ROW + prefix + _VALUE
