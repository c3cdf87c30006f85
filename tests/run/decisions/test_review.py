import csv
import io
import random

import openpyxl
import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError
from kgweld.run.review import read_queue


def answered(peaks):
    """The rows of a sheet, with one answer of each kind, and the decisions that those are."""
    kgweld.review(peaks.run, peaks.folder / "sheet.csv")
    header, *rows = csv.reader(io.StringIO((peaks.folder / "sheet.csv").read_text("utf-8-sig")))
    rows[0][0], rows[1][0], rows[1][-2] = "Yes ", "FALSE", "géo"
    next(row for row in rows if row[5].startswith("8845 m"))[0] = "1"
    next(row for row in rows if row[1] == "Right mapping?")[0] = "nein"
    return [header, *rows]


@pytest.mark.parametrize(
    ("delimiter", "encoding", "ending"),
    [(",", "utf-8-sig", "csv"), (";", "cp1252", "csv"), ("\t", "utf-16", "txt"), ("", "", "xlsx")],
)
def test_a_sheet_is_taken_back_as_excel_saves_it(peaks, delimiter, encoding, ending):
    header, *rows = answered(peaks)
    random.Random(0).shuffle(rows)
    saved = peaks.folder / f"saved.{ending}"
    if ending == "xlsx":
        kgweld.review(peaks.run, saved)
        book = openpyxl.load_workbook(saved)
        answers = {row[-1]: row for row in rows}
        for cells in book.active.iter_rows(min_row=2):
            answer, note = answers[cells[-1].value][0], answers[cells[-1].value][-2]
            cells[0].value, cells[-2].value = {"FALSE": False, "1": 1}.get(answer, answer), note
        book.create_sheet("Mine", 0).append(["to do", "later"])
        book.save(saved)
    else:
        with saved.open("w", encoding=encoding, newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows([header, *rows, [""] * len(header)])
    open_before = kgweld.review(peaks.run).sheet.height
    added = peaks.decide(sheet=saved).added
    assert {(d.kind, d.value, d.note) for d in added} == {
        ("same", None, None),
        ("different", None, "géo"),
        ("value", "8845 m", None),
        ("wrong mapping", None, None),
    }
    assert kgweld.review(peaks.run).sheet.height == open_before - 5
    assert not peaks.decide(sheet=saved).added


def test_faults_in_a_sheet_are_placed_and_answers_are_not_written_over(peaks):
    header, *rows = answered(peaks)
    sheet = peaks.folder / "sheet.csv"

    def save(*rows):
        with sheet.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    for row, message in [
        (["perhaps so", *rows[1][1:]], "is no answer"),
        ([*rows[1][:-1], rows[0][-1]], "but its key is about"),
        ([*rows[1][:-1], "[1]"], "key of this row was changed"),
        (["yes", "", "survey:1", "", "survey:77", "", "", "", "", ""], "survey:77"),
    ]:
        save(rows[0], row)
        with pytest.raises(InputError, match=f"sheet.csv, line 3: .*{message}"):
            peaks.decide(sheet=sheet)
    assert not peaks.log.exists()
    save(["yes", "", "survey:1", "", "survey:2", "", "", "", "", ""])
    for file, message in (sheet, "answer"), (peaks.run / "clusters.csv", "a run's own file"):
        with pytest.raises(InputError, match=message):
            kgweld.review(peaks.run, file)
    assert peaks.decide(sheet=sheet).added[0].claim() == "survey:1 is the same as survey:2"
    kgweld.review(peaks.run, sheet)


def test_the_queue_skips_what_follows_from_answers(peaks):
    first = read_queue(peaks.run).row(0, named=True)
    left, right = ((first[f"{side}_source"], first[f"{side}_id"]) for side in ("left", "right"))
    assert first["evidence"] and any(row["left"] and row["right"] for row in first["values"])
    peaks.decide(same=[(left, ("survey", "20"))], different=[(("survey", "20"), right)])
    assert read_queue(peaks.run)["rank"][0] == 2


def test_a_run_without_questions_has_an_empty_sheet(tmp_path):
    kgweld.fuse({"a": pl.DataFrame({"id": ["x"], "name": ["=1+1"]})}, tmp_path / "run")
    for name in "sheet.csv", "sheet.xlsx":
        assert kgweld.review(tmp_path / "run", tmp_path / name).sheet.is_empty()
        assert kgweld.review(tmp_path / "run", tmp_path / name).pairs.is_empty()
