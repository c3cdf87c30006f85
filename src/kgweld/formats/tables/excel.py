"""The sheets of a workbook as grids of text."""

import io
import zipfile

import polars as pl

from kgweld.formats.files import File

# fastexcel rounds a number to nine decimals when it gives it as text.
ROUNDING = 1e-9


def read_sheets(file: File) -> dict[str, pl.DataFrame]:
    """The chosen sheet, else every visible sheet that has cells. A grid's first row is the sheet's."""
    import fastexcel

    data = file.content()
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            file.check_unpacked(
                sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()),
                file.path.stat().st_size,
            )
        book = fastexcel.read_excel(data)
        chosen = file.options.sheet
        if chosen is not None and chosen not in book.sheet_names:
            raise file.error(
                f'there is no sheet "{chosen}".', f"Set `sheet` to one of: {', '.join(book.sheet_names)}."
            )
        grids = {}
        for name in book.sheet_names if chosen is None else [chosen]:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if chosen is None and sheet.visible != "visible":
                file.notes.append(f'The hidden sheet "{name}" was not read. `sheet` can choose it.')
            elif sheet.width:
                numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float")
                grids[name] = _as_shown(sheet.to_polars(), numbers.to_polars())
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        problem = f"cannot be read as a workbook: {str(error).splitlines()[0]}."
        raise file.error(problem, "Save it again from the spreadsheet, without a password.") from None
    if not grids:
        raise file.error("has no cells.", "Give a workbook that has rows, or leave this one out.")
    return grids


def _as_shown(texts: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """Numbers with all their digits; dates without midnight, and times without Excel's day zero."""
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        loss = (text.cast(pl.Float64, strict=False) - number).abs()
        # A sheet shows 15 significant digits. What lies beyond them is noise from arithmetic.
        exact = number.round_sig_figs(15).cast(pl.String).str.strip_suffix(".0")
        shown = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1").str.replace(
            r"^1899-12-31 ([\d:.]+)$", "$1"
        )
        columns.append(
            exact.zip_with(((loss > 0) & (loss < ROUNDING)).fill_null(False), shown).alias(text.name)
        )
    return pl.DataFrame(columns)
