"""Tables with a statement in each row: subject, predicate and object, as IRIs or as bare names."""

from collections.abc import Iterator, Sequence

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.lifting.edge_names import CLEAR_ENDS, PREDICATES, SOURCE_ENDS, end_names, first_named
from kgweld.formats.lifting.keys import row_ids
from kgweld.formats.lifting.minting import COLUMN, EDGE, IRI, ROW, TEXT, Mint
from kgweld.formats.rdf.ntriples import PLAIN_IRI, PLAIN_LITERAL
from kgweld.formats.tables.headers import READS_AS_DATA
from kgweld.formats.tables.shapes import LINE, Cells, to_wide
from kgweld.graph.parts import Part

# These could name anything, so they count only in a table of three columns.
INITIALS = (("s", "p", "o"), ("h", "r", "t"))
POSITIONS = ("subject", "predicate", "object")
# A predicate's objects are things if this share of them are subjects too.
MIN_SUBJECTS = 0.5
# Triples show in objects that are subjects too, or else in subjects that recur. Both are shares of the rows.
MIN_JOINED, MAX_DISTINCT_SUBJECTS = 0.1, 0.7
FEW_PREDICATES = 20
_NUMBER = r"^[-+]?[\d.,]+$"


def is_triple_table(table: Cells) -> bool:
    """Whether the header says so, or there is none and the middle column is a few words that join things."""
    options = table.file.options
    if options.format == "triples":
        if len(table.columns) != 3 and not _named_order(table):
            raise table.file.error(
                f"has {len(table.columns)} columns, and triples have 3.", 'Set `format = "csv"`.'
            )
        return True
    is_related = table.declared and (table.declared.references or table.declared.is_target)
    if table.nested or table.links or is_related or options.key is not None:
        return False
    if order := _named_order(table):
        # Among other columns, `source` and `target` may well mean something else.
        is_vague = len(table.columns) > 3 and not any(end_names(order, CLEAR_ENDS))
        return not is_vague or is_joined(table, *order[::2])
    if len(table.columns) != 3 or options.header != 0 or options.columns:
        return False
    if table.cells.height < 2.9 * table.height:
        return False
    return _reads_as_triples(*(table.column(name)["value"] for name in table.columns))


def is_joined(table: Cells, start: str, end: str) -> bool:
    """Whether some rows end where others start. A word that is its own translation shows nothing."""
    rows = table.column(start).join(table.column(end), on="row")
    rows = rows.filter(pl.col("value") != pl.col("value_right"))
    return bool(rows["value_right"].is_in(rows["value"].implode()).sum() >= MIN_JOINED * table.height)


def _reads_as_triples(subjects: pl.Series, predicates: pl.Series, objects: pl.Series) -> bool:
    rows = len(predicates)
    if predicates.str.contains(_NUMBER).any() or predicates.n_unique() > max(rows / 2, FEW_PREDICATES):
        return False
    if pl.select(_is_iri(pl.lit(pl.concat([subjects, predicates]))).all()).item():
        return True
    are_identifiers = predicates.str.contains(r"^[\p{Ll}_/<]\S*$|^P\d+$|^[A-Z_]{4,}$").all()
    describes_twice = subjects.n_unique() < rows
    joins_things = objects.is_in(subjects.implode()).sum() >= MIN_JOINED * rows
    if joins_things:
        are_verbs = predicates.str.contains(r"^\p{Ll}").all()
        return are_identifiers or (describes_twice and (are_verbs or predicates.n_unique() < rows))
    return are_identifiers and subjects.n_unique() <= MAX_DISTINCT_SUBJECTS * rows


def _named_order(table: Cells) -> list[str] | None:
    ends = next(end_names(table.columns, (*CLEAR_ENDS, *SOURCE_ENDS)), None)
    if ends and (predicate := first_named(table.columns, PREDICATES)):
        return [ends[0], predicate, ends[1]]
    for header in INITIALS if len(table.columns) == 3 else ():
        if len(found := [column for name in header if (column := table.named(name))]) == 3:
            return found
    return None


def triple_parts(tables: Sequence[Cells], mint: Mint) -> Iterator[tuple[File, Part]]:
    """The statements of a source's triple tables, which are judged together."""
    frames = [_triples(table, qualified=len(tables) > 1) for table in tables]
    if frames:
        relations = find_relations(pl.concat(frames))
        for table, triples in zip(tables, frames, strict=True):
            table.file.has_triples = True
            if table.file.options.format == "csv":
                table.file.infer(format="triples")
            # Triples rarely have a header, so the lack of one needs no second look.
            table.file.notes = [note for note in table.file.notes if READS_AS_DATA not in note]
            sample = triples.head(table.file.sample or triples.height)
            yield table.file, triple_part(sample, pl.col("predicate").is_in(relations.implode()), mint)
            if len(table.columns) > len(POSITIONS):
                yield table.file, _attribute_part(table, sample, mint)


def _triples(table: Cells, *, qualified: bool) -> pl.DataFrame:
    """A triple with further cells, such as a confidence, is an edge, and they are its attributes."""
    triples = to_wide(table)[[*(_named_order(table) or table.columns), LINE]]
    triples.columns = [*POSITIONS, "line"]
    has_attributes = len(table.columns) > len(POSITIONS)
    needed = POSITIONS if has_attributes else POSITIONS[:2]
    problem = f"a triple lacks its {', '.join(needed[:-1])} or {needed[-1]}."
    for *cells, line in triples.filter(pl.any_horizontal(pl.col(needed).is_null())).iter_rows():
        table.file.bad_row(line or 0, problem, "Fill it in.", "\t".join(cell or "" for cell in cells))
    graph = pl.lit(None, pl.String)
    if has_attributes:
        graph = EDGE + (f"{table.name}/" if qualified else "") + pl.lit(row_ids(table, "").sort("row")["id"])
    return triples.with_columns(row=table.cells["row"].unique().sort(), graph=graph).drop_nulls(POSITIONS)


def _attribute_part(table: Cells, triples: pl.DataFrame, mint: Mint) -> Part:
    column = pl.col("column").cast(pl.String)
    cells = table.cells.filter(~column.is_in(_named_order(table) or []))
    cells = cells.join(triples["row", "graph"], on="row", maintain_order="left")
    return mint.part(
        cells.select("line", subject="graph", predicate=COLUMN + column, object=TEXT + pl.col("value"))
    )


def find_relations(triples: pl.DataFrame) -> pl.Series:
    """The predicates whose objects are things, not text."""
    value, subjects = pl.col("object"), triples["subject"].unique()
    has_spaces, has_numbers = (subjects.str.contains(pattern).any() for pattern in (" ", _NUMBER))
    # Most things in a sparse graph are never a subject, but their names have the subjects' form.
    fits = (has_spaces | ~value.str.contains(" ")) & (
        has_numbers | ~value.str.contains(r"^[-+]?\d[\d.,:/\-]*$")
    )
    shares = triples.group_by("predicate").agg(
        known=(value.is_in(subjects.implode()) | _is_iri(value)).mean(), fits=fits.mean(), rows=pl.len()
    )
    is_known = shares["known"] >= MIN_SUBJECTS
    is_graph = shares.filter(is_known)["rows"].sum() >= MIN_SUBJECTS * triples.height
    is_like = (shares["fits"] == 1) & ((shares["known"] > 0) | (is_graph and not has_spaces))
    return shares.filter(is_known | is_like)["predicate"]


def triple_part(triples: pl.DataFrame, is_link: pl.Expr, mint: Mint) -> Part:
    """Encode `subject`, `predicate`, `object`, `line` and any `graph`. A bare name is a row or a column."""

    def term(name: str, tag: str) -> pl.Expr:
        return pl.when(_is_iri(pl.col(name))).then(IRI + _bare(pl.col(name))).otherwise(tag + pl.col(name))

    value = pl.col("object")
    literal = pl.when(value.str.contains(f"^{PLAIN_LITERAL}$")).then(value).otherwise(TEXT + value)
    objects = pl.when(is_link & ~value.str.starts_with('"')).then(term("object", ROW)).otherwise(literal)
    return mint.part(
        triples.select(
            pl.selectors.by_name("line", "graph", require_all=False),
            subject=term("subject", ROW),
            predicate=term("predicate", COLUMN),
            object=objects,
        )
    )


def _bare(text: pl.Expr) -> pl.Expr:
    return text.str.strip_prefix("<").str.strip_suffix(">")


def _is_iri(text: pl.Expr) -> pl.Expr:
    """A prefixed name such as concept:city is an IRI by the grammar, but not by intent."""
    return ("<" + _bare(text) + ">").str.contains(f"^{PLAIN_IRI}$") & text.str.contains(r"^<|^urn:|://")
