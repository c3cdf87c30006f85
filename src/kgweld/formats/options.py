"""The settings for reading a source or one of its files. Whatever is left out is inferred."""

from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class ReadOptions:
    """How to read a source, or one file of it. None means "infer it".

    format: one of `formats.FORMATS`.
    encoding: a name that Python knows, such as "cp1252".
    delimiter, quote, escape: the characters of a delimited file; "" for no quote or no escape.
    header: the line (or row of the sheet) that names the columns; 0 if none does.
    columns: names for the columns, in order, in place of the header's.
    sheet: the one sheet of a workbook to read.
    tables: the tables and views of a database to read; `*` stands for any text, as in "sales.*".
    records: the path of the main list in JSON or XML, such as "data.items".
    maps: the paths of JSON objects whose keys are data.
    base: the IRI that relative IRIs in RDF are resolved against.
    key: the column whose cells are the rows' ids; "a+b" for several; "" for a hash of the row.
    entity: what the rows are. Files of a folder form one record per key if this is the same.
    links: the columns whose cells are the ids of other records: "column", or "column=entity".
    """

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quote: str | None = None
    escape: str | None = None
    header: int | None = None
    columns: tuple[str, ...] | None = None
    sheet: str | None = None
    tables: tuple[str, ...] | None = None
    records: str | None = None
    maps: tuple[str, ...] | None = None
    base: str | None = None
    key: str | None = None
    entity: str | None = None
    links: tuple[str, ...] | None = None

    def given(self) -> dict[str, object]:
        """The options that are set, by name."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def overridden_by(self, other: "ReadOptions | None") -> "ReadOptions":
        return replace(self, **other.given()) if other else self  # type: ignore[arg-type]
