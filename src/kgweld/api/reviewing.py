"""`review`: the questions that are most worth a person's time."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats.writers.notebook import Shown
from kgweld.report.wording import counted, shortened
from kgweld.run.decisions.deciding import Decider
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.run.review import read_queue
from kgweld.run.review.answers import read_answers
from kgweld.run.review.sheet import review_sheet, write_sheet

MOST_PRINTED, LONGEST_LINE = 10, 200


@dataclass(frozen=True)
class Reviewed(Shown):
    """The open questions of a run, the most useful first.

    pairs: those about records, with `probability`, `why`, `evidence` and both records' `values`.
    sheet: those, and the ones about values and mappings, with an empty `answer`. `decide` takes it back.
    """

    _shown = ("sheet",)

    run: Path
    pairs: pl.DataFrame = field(repr=False)
    sheet: pl.DataFrame = field(repr=False)
    output: Path | None

    def summary(self) -> str:
        """What the command prints."""
        run, rows = shlex.quote(str(self.run)), counted(self.sheet.height, "question")
        if self.output:
            return (
                f"Wrote {rows} to {self.output}. Put yes or no under answer, save it, and run:\n"
                f"kgweld decide {run} --from {shlex.quote(str(self.output))}"
            )
        if self.sheet.is_empty():
            return "This run has no open questions."
        lines = []
        for row in self.sheet.head(MOST_PRINTED).iter_rows(named=True):
            sides = (f"  {row[side]}  {row[f'{side} values'] or ''}" for side in ("left", "right"))
            lines += [f"{row['question']} {row['why']}", *(shortened(side, LONGEST_LINE) for side in sides)]
        return "\n".join([*lines, f"To answer {rows} in a spreadsheet: kgweld review {run} -o review.xlsx"])


def review(run: PathLike, output: PathLike | None = None, *, limit: int | None = 50) -> Reviewed:
    """List what the run in the folder `run` is unsure of, in the order of what an answer would teach.

    Args:
        output: a sheet to write, which ends in .xlsx or .csv.
        limit: how many pairs, disputed values and mappings to list, of each. None: all.
    """
    path = None if output is None else Path(output)
    if limit is not None and limit < 1:
        raise UsageError(f"limit must be 1 or more, not {limit}.")
    if path and path.suffix.lower() not in (".xlsx", ".csv"):
        raise UsageError(
            f'A review sheet cannot be written as "{path.name}". End the name with .xlsx or .csv.'
        )
    decider = Decider(RunFolder(Path(run)))
    pairs = read_queue(run, limit)
    sheet = review_sheet(decider, pairs, limit)
    if path:
        check_output(path)
        _refuse_to_lose_answers(path, decider)
        with replacing(path) as draft:
            write_sheet(sheet, draft)
    return Reviewed(Path(run), pairs, sheet, path)


def _refuse_to_lose_answers(path: Path, decider: Decider) -> None:
    """Only a review sheet whose answers are all in the log may be written over."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        answers = read_answers(path, decider).decisions
    except InputError as error:
        problem = "this file exists, and is no review sheet whose answers have been taken."
        raise InputError(problem, file=path, remedy="Choose another name, or delete it.") from error
    saved = {decision.meaning() for decision in decider.log.read().decisions.values()}
    if unsaved := sum(answer.meaning() not in saved for answer in answers):
        raise InputError(
            f"this sheet has {counted(unsaved, 'answer')} that the log lacks.",
            file=path,
            remedy="Take them first, with `kgweld decide RUN --from` and this file, or choose another name.",
        )
