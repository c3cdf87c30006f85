"""Tables with a statement in each row: subject, predicate and object, as IRIs or as bare names."""

from collections.abc import Iterator, Sequence

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.headers import READS_AS_DATA
from kgweld.formats.minting import COLUMN, IRI, ROW, TEXT, Mint
from kgweld.formats.ntriples import PLAIN_IRI, PLAIN_LITERAL
from kgweld.formats.tables import LINE, Cells, to_wide
from kgweld.graph.parts import Part

HEADERS = (
    ("subject", "predicate", "object"),
    ("subject", "relation", "object"),
    ("head", "relation", "tail"),
    ("s", "p", "o"),
    ("h", "r", "t"),
)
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
        if len(table.columns) != 3:
            raise table.file.error(
                f"has {len(table.columns)} columns, and triples have 3.", 'Set `format = "csv"`.'
            )
        return True
    if len(table.columns) != 3 or table.nested or options.key is not None:
        return False
    if _named_order(table):
        return True
    if options.header != 0 or options.columns or table.cells.height < 2.9 * table.height:
        return False
    return _reads_as_triples(*(table.column(name)["value"] for name in table.columns))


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
        return are_identifiers or (describes_twice and predicates.n_unique() < rows)
    return are_identifiers and subjects.n_unique() <= MAX_DISTINCT_SUBJECTS * rows


def _named_order(table: Cells) -> list[str] | None:
    for header in HEADERS:
        if {name.lower() for name in table.columns} == set(header):
            return sorted(table.columns, key=lambda name: header.index(name.lower()))
    return None


def triple_parts(tables: Sequence[Cells], mint: Mint) -> Iterator[tuple[File, Part]]:
    """The statements of a source's triple tables, which are judged together."""
    frames = [_triples(table) for table in tables]
    if frames:
        relations = find_relations(pl.concat(frames))
        for table, triples in zip(tables, frames, strict=True):
            if table.file.options.format == "csv":
                table.file.infer(format="triples")
            # Triples rarely have a header, so the lack of one needs no second look.
            table.file.notes = [note for note in table.file.notes if READS_AS_DATA not in note]
            sample = triples.head(table.file.sample or triples.height)
            yield table.file, triple_part(sample, pl.col("predicate").is_in(relations.implode()), mint)


def _triples(table: Cells) -> pl.DataFrame:
    triples = to_wide(table)[[*(_named_order(table) or table.columns), LINE]]
    triples.columns = [*POSITIONS, "line"]
    is_placed = pl.col("subject").is_not_null() & pl.col("predicate").is_not_null()
    for *cells, line in triples.filter(~is_placed).iter_rows():
        text = "\t".join(cell or "" for cell in cells)
        table.file.bad_row(line or 0, "a triple lacks its subject or predicate.", "Fill it in.", text)
    return triples.drop_nulls(POSITIONS)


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
    """Encode `subject`, `predicate`, `object` and `line`. A bare name is minted as a row or a column."""

    def term(name: str, tag: str) -> pl.Expr:
        return pl.when(_is_iri(pl.col(name))).then(IRI + _bare(pl.col(name))).otherwise(tag + pl.col(name))

    value = pl.col("object")
    literal = pl.when(value.str.contains(f"^{PLAIN_LITERAL}$")).then(value).otherwise(TEXT + value)
    objects = pl.when(is_link & ~value.str.starts_with('"')).then(term("object", ROW)).otherwise(literal)
    return mint.part(
        triples.select(
            "line", subject=term("subject", ROW), predicate=term("predicate", COLUMN), object=objects
        )
    )


def _bare(text: pl.Expr) -> pl.Expr:
    return text.str.strip_prefix("<").str.strip_suffix(">")


def _is_iri(text: pl.Expr) -> pl.Expr:
    """A prefixed name such as concept:city is an IRI by the grammar, but not by intent."""
    return ("<" + _bare(text) + ">").str.contains(f"^{PLAIN_IRI}$") & text.str.contains(r"^<|^urn:|://")
