"""Known pairs of records: seeds and gold."""

from pathlib import Path

import polars as pl

from kgweld.errors import InputError
from kgweld.formats.databases.address import as_address
from kgweld.formats.detection import detect_format
from kgweld.formats.files import File
from kgweld.formats.graph_pairs import find_sides, read_numbering
from kgweld.formats.mappings.files import is_mapping_file, read_mappings
from kgweld.formats.rdf.parsing import RDF_FORMATS
from kgweld.formats.reading import read_sources
from kgweld.formats.sources import SourceLike, is_path, require
from kgweld.formats.tables import frames
from kgweld.formats.tables.reading import read_table
from kgweld.formats.tables.shapes import LINE
from kgweld.graph import Graph, Kind
from kgweld.graph.model import row_number
from kgweld.graph.vocabulary import SAME_AS, SKOS

SIDES = ("left", "right")
COLUMNS = ("left_source", "left_id", "right_source", "right_id")
SAME = (SAME_AS, SKOS + "exactMatch")
YES, NO = ("true", "yes", "y", "1", "1.0", "match"), ("false", "no", "n", "0", "0.0", "non-match")
_FORMS = "Give the columns left,right or left_source,left_id,right_source,right_id."


def read_links(source: SourceLike) -> pl.DataFrame:
    """`left_source`, `left_id`, `right_source`, `right_id` and `line`. A source that is not given is null."""
    label = str(as_address(source) or source) if is_path(source) else "links"
    links = _pairs(source, label)
    if links.is_empty():
        raise InputError("has no pairs.", file=label, remedy=f"{_FORMS} In RDF, use owl:sameAs.")
    absent = [pl.lit(None).alias(name) for name in COLUMNS if name not in links]
    return links.with_columns(absent).select(pl.col(COLUMNS).cast(pl.String), pl.col("line").cast(pl.Int32))


def _pairs(source: SourceLike, label: str) -> pl.DataFrame:
    if not is_path(source) or as_address(source):
        is_rdf = "rdflib" in frames.library_of(source)
        return _from_rdf(source) if is_rdf else _from_table(read_table(source), label)
    path = Path(source)
    require(path)
    if is_mapping_file(path):
        return read_mappings(path).filter(relation="=").select("line", left_id="left", right_id="right")
    if detect_format(File(path)) in RDF_FORMATS:
        return _from_rdf(path)
    return _with_names(_from_table(read_table(path, headed=False), label), path.parent)


def _from_rdf(source: SourceLike) -> pl.DataFrame:
    graph = read_sources({"links": source})
    same = graph.statements.filter(
        pl.col("predicate").is_in([t for iri in SAME if (t := graph.iri(iri)) is not None])
    )
    left, right = graph.terms[same["subject"]], graph.terms[same["object"]]
    pairs = pl.DataFrame({"left_id": left["text"], "right_id": right["text"], "line": same["line"]})
    return pairs.filter((left["kind"] == Kind.IRI) & (right["kind"] == Kind.IRI))


def _from_table(table: pl.DataFrame, label: str) -> pl.DataFrame:
    lines, table = table[LINE], table.drop(LINE)
    by_name = {column.name.lower().replace(" ", "_"): column for column in table}
    are_iris = table.width > 1 and all(c.str.contains("://").all() for c in table.get_columns()[:2])
    names: tuple[str, ...]
    if by_name.keys() >= set(COLUMNS):
        names, chosen = COLUMNS, [by_name[name] for name in COLUMNS]
    elif by_name.keys() >= set(SIDES):
        names, chosen = COLUMNS[1::2], [by_name[name] for name in SIDES]
    elif table.width in (2, 3) or are_iris:
        names, chosen = COLUMNS[1::2], table.get_columns()[:2]
    elif table.width == 4 and table.columns[0] == "column1":
        names, chosen = COLUMNS, table.get_columns()
    else:
        raise InputError(f"has the columns {', '.join(table.columns)}.", file=label, remedy=_FORMS)
    links = pl.DataFrame({name: c.str.strip_chars() for name, c in zip(names, chosen, strict=True)})
    links = links.with_columns(pl.col(COLUMNS[1::2]).str.replace(r"^<(\w+:.*)>$", "$1"), line=lines)
    if (partial := links.filter(pl.any_horizontal(pl.col(COLUMNS[1::2]).is_null()))).height:
        raise InputError(
            "a pair lacks one of its ids.", file=label, line=partial["line"][0], remedy="Fill it in."
        )
    others = [column for column in table if column.name not in [c.name for c in chosen]]
    return links.filter(
        _said_to_match(
            others, lines, label, is_guess=table.width == 3 and not (are_iris or "left" in by_name)
        )
    )


def _said_to_match(
    others: list[pl.Series], lines: pl.Series, label: str, *, is_guess: bool
) -> pl.Series | bool:
    """Labelled pairs come with a column of true and false, and only the true ones are links."""
    for column in others:
        verdicts = column.str.strip_chars().str.to_lowercase().fill_null("")
        is_verdict = verdicts.is_in([*YES, *NO])
        if is_verdict.all():
            return verdicts.is_in(YES)
        odd = (column.cast(pl.Float64, strict=False).is_null() & ~is_verdict).arg_true()
        is_meant = (
            is_guess or verdicts.is_in(NO).any() or (len(others) == 1 and verdicts.str.contains("://").all())
        )
        if is_meant and len(odd):
            problem = f'"{column[odd[0]] or ""}" is neither a verdict nor a score.'
            raise InputError(problem, file=label, line=lines[odd[0]], remedy=_FORMS)
    return True


def _with_names(links: pl.DataFrame, folder: Path) -> pl.DataFrame:
    """DBP15K writes its links as numbers, which the files beside them explain."""
    if "left_source" in links or not links["left_id"].str.contains(r"^\d+$").all():
        return links
    for column, side in zip(COLUMNS[1::2], find_sides(folder).values(), strict=False):
        if "entities" in side.paths:
            names = read_numbering(File(side.paths["entities"]))
            links = links.with_columns(pl.col(column).replace(names["number"], names["name"]))
    return links


def locate_links(
    graph: Graph, links: pl.DataFrame, file: object = "links", *, missing_ok: bool = False
) -> pl.DataFrame:
    """The pairs as record numbers, `left` and `right`. An unknown record is an error unless `missing_ok`."""
    names = pl.Series([source.name for source in graph.sources])
    records = graph.records.select(
        "id",
        name=names.gather(graph.records["source"]),
        record=row_number(),
        is_iri=graph.terms["kind"].gather(graph.records["term"]) == Kind.IRI,
    )
    # A row can also be named by the IRI that was minted for it.
    minted = records.with_columns(id=graph.terms["text"].gather(graph.records["term"]))
    records = pl.concat([records, minted.filter(minted["id"] != records["id"])])
    located = pl.DataFrame({side: _locate(links, side, records, str(file)) for side in SIDES})
    for side in () if missing_ok else SIDES:
        if (unknown := links.filter(located[side].is_null())).height:
            raise _unknown(unknown, side, names.to_list(), str(file))
    return located.drop_nulls().unique().sort(SIDES)


def _composed(table: pl.DataFrame) -> pl.DataFrame:
    """With each `id` in one normal form: programs differ on whether "é" is one character or two."""
    return table.with_columns(pl.col("id").str.normalize("NFC"))


def _locate(links: pl.DataFrame, side: str, records: pl.DataFrame, file: str) -> pl.Series:
    wanted = links.select("line", link=row_number(), id=f"{side}_id", wanted=f"{side}_source")
    fits = pl.col("wanted").is_null() | (pl.col("wanted") == pl.col("name"))
    found = wanted.join(records, on="id").filter(fits)
    if (rest := wanted.join(found, on="link", how="anti")).height:
        found = pl.concat([found, _composed(rest).join(_composed(records), on="id").filter(fits)])
    # An id without a source is in the source that has most of its column.
    found = found.with_columns(support=pl.len().over("name"))
    best = found.filter(pl.col("support") == pl.col("support").max().over("link")).sort("link", "record")
    if (unclear := best.filter(pl.col("link").is_duplicated(), ~pl.col("is_iri"))).height:
        raise InputError(
            f'"{unclear["id"][0]}" is an id in both {unclear["name"][0]} and {unclear["name"][1]}.',
            file=file,
            line=unclear["line"][0],
            remedy=f"Say which is meant, with the columns {','.join(COLUMNS)}.",
        )
    first = best.unique("link", keep="first")
    return wanted.join(first, on="link", how="left", maintain_order="left")["record"]


def _unknown(links: pl.DataFrame, side: str, names: list[str], file: str) -> InputError:
    source, record, line = links[f"{side}_source", f"{side}_id", "line"].row(0)
    if source is not None and source not in names:
        problem, remedy = f'there is no source "{source}".', f"The sources are {', '.join(names)}."
    else:
        problem = f'"{record}" is not a record of {source or "any source"}.'
        remedy = (
            f"Correct or remove it{f', and {links.height - 1:,} more like it' if links.height > 1 else ''}."
        )
    return InputError(problem, file=file, line=line, remedy=remedy)
