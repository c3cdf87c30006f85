"""`predict`: the facts that a graph lacks, and those that it should not have."""

import logging
import threading
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from kgweld.api.training import ModelLike, open_model
from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.formats.writers.notebook import Shown
from kgweld.formats.writers.spreadsheet import as_written, inert
from kgweld.learn.dataset import NO_FACTS, TRIPLE
from kgweld.learn.suggestions.adviser import Adviser
from kgweld.learn.suggestions.names import IDS
from kgweld.learn.suggestions.paths import USUAL_PATHS, in_words
from kgweld.learn.suggestions.search import Found
from kgweld.learn.walking.routes import Walker
from kgweld.report.wording import counted, percent
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.run.learning.split_files import read_triples

TOP, MOST_TOP, MOST_PATHS = 10, 1_000_000, 1_000
_SEPARATORS = {"": ",", ".csv": ",", ".txt": ",", ".tsv": "\t"}
_MEANINGS = {
    "missing": "Each probability is that the fact is true, though nothing says that any is missing.",
    "asked": "The probabilities take your question as a sign that an answer is missing.",
    "claimed": "A fact that you name is weighed as a claim, which starts at even odds.",
    "audit": "Each probability is that the fact is true.",
}

_log = logging.getLogger("kgweld")


@dataclass(frozen=True)
class Predicted(Shown):
    """facts: `head`, `relation` and `tail` by name, `probability`, `reason`, and `head_id` and so on.
      A model that walks adds `paths`, each with its `share` of the evidence and its `steps`.
    question: what the probabilities presume: missing, asked, claimed or audit.
    searched: the share of the questions, or of the facts to audit, that were looked at closely.
    named: whether the model has names. If not, files go without the ids, which would repeat them.
    lists_paths: paths were asked for, so text has them too.
    """

    _shown = ("facts",)

    facts: pl.DataFrame
    question: str
    searched: float
    named: bool
    output: Path | None
    lists_paths: bool = False

    @property
    def table(self) -> pl.DataFrame:
        """The columns that are written."""
        return self.facts if self.named else self.facts.drop(IDS)

    def text(self, separator: str = ",") -> str:
        """As CSV. Text that a spreadsheet would run as a formula is escaped."""
        table = self.table.with_columns(paths=self._paths().list.join("\n"))
        table = table if self.lists_paths else table.drop("paths")
        escaped = table.with_columns(inert(pl.col(pl.String)).name.keep())
        return escaped.write_csv(separator=separator, float_scientific=False)

    def listing(self) -> str:
        """For a person to read."""
        lines = pl.concat_list("reason", self._paths()).list.join("\n      ")
        rows = self.facts.select(*TRIPLE, "probability", lines).iter_rows()
        return "\n".join(
            f"{'?' if chance is None else percent(chance):>4}  {head}  ─{relation}→  {tail}\n      {reason}"
            for head, relation, tail, chance, reason in rows
        )

    def _paths(self) -> pl.Expr:
        """Those that are to be listed, in words."""
        none = pl.lit([], pl.List(pl.String))
        return in_words(pl.col("paths")) if self.lists_paths else none

    def summary(self) -> str:
        """What the command says beside the facts."""
        count = counted(self.facts.height, "fact")
        lines = [f"Wrote {count} to {self.output}." if self.output else f"{count}.", _MEANINGS[self.question]]
        if self.searched < 1:
            what = "facts" if self.question == "audit" else "open questions"
            lines.append(
                f"The most promising {percent(self.searched)} of the {what} were looked at closely. "
                "Give --relation or --head to go deeper there."
            )
        return "\n".join(lines)


class Suggester:
    """A model that is opened once and asked often, from any thread. Each answer is as `Predicted.facts`.

    false: facts that are known to be false. paths: as for `predict`.
    """

    def __init__(
        self,
        model: ModelLike,
        *,
        false: SourceLike | None = None,
        paths: int | None = None,
        device: str = "auto",
    ) -> None:
        self._adviser, self._lock = _adviser(model, false, paths, device), threading.Lock()

    def suggest(
        self, head: str | None = None, relation: str | None = None, tail: str | None = None, top: int = TOP
    ) -> pl.DataFrame:
        with self._lock:
            return self._adviser.suggest(head, relation, tail, _checked(top)).facts

    def about(self, entity: str, top: int = TOP) -> pl.DataFrame:
        """The likeliest missing facts with the entity at either end. None if the model has not learned it."""
        with self._lock:
            return self._adviser.about(entity, _checked(top)).facts

    def check(self, facts: SourceLike) -> pl.DataFrame:
        with self._lock:
            return self._adviser.check(_read_facts(facts)).facts

    def audit(
        self, head: str | None = None, relation: str | None = None, tail: str | None = None, top: int = TOP
    ) -> pl.DataFrame:
        with self._lock:
            return self._adviser.audit(head, relation, tail, _checked(top)).facts


def predict(
    model: ModelLike,
    output: PathLike | None = None,
    *,
    head: str | None = None,
    relation: str | None = None,
    tail: str | None = None,
    top: int = TOP,
    audit: bool = False,
    facts: SourceLike | None = None,
    false: SourceLike | None = None,
    paths: int | None = None,
    device: str = "auto",
) -> Predicted:
    """Suggest the likeliest missing facts, with probabilities and reasons.

    Args:
        model: a model folder, or what `train` gave.
        output: a .csv, .tsv or .parquet file. Without it nothing is written.
        head, relation, tail: ids or names, any or none of them. All three give that fact's probability.
        top: how many facts to give.
        audit: give the stated facts that are most suspect instead.
        facts: a table of heads, relations and tails. Each row gets its probability instead.
        false: such a table of facts that are known to be false.
        paths: the most that a model that walks gives for each fact, 5 by default. If given, CSV has them too.
    """
    query = [None if text is None else str(text) for text in (head, relation, tail)]
    given, written = sum(text is not None for text in query), None if output is None else Path(output)
    if facts is not None and (audit or given):
        raise UsageError("--facts goes with none of --audit, --head, --relation and --tail.")
    _checked(top)
    if written:
        if written.suffix.lower() not in (*_SEPARATORS, ".parquet"):
            raise UsageError(f'Facts are written as .csv, .tsv or .parquet, and not as "{written.suffix}".')
        check_output(written, model, facts, false)
    listed = None if facts is None else _read_facts(facts)
    if paths is not None and audit:
        raise UsageError("--paths does not go with --audit, whose reasons are no paths.")
    adviser = _adviser(model, false, paths, device)
    if listed is not None:
        found, question = _check(adviser, listed), "claimed"
    elif audit:
        found, question = adviser.audit(query[0], query[1], query[2], top), "audit"
    else:
        found = adviser.suggest(query[0], query[1], query[2], top)
        question = "claimed" if given == 3 else "asked" if given == 2 and relation is not None else "missing"
    result = Predicted(found.facts, question, found.searched, adviser.has_names, written, paths is not None)
    if written:
        _write(result, written)
    return result


def _checked(top: int) -> int:
    if not 1 <= top <= MOST_TOP:
        raise UsageError(f"--top must be from 1 to {MOST_TOP:,}, and is {top}.")
    return top


def _adviser(model: ModelLike, false: SourceLike | None, paths: int | None, device: str) -> Adviser:
    if paths is not None and not 1 <= paths <= MOST_PATHS:
        raise UsageError(f"--paths must be from 1 to {MOST_PATHS:,}, and is {paths}.")
    denied, trained = NO_FACTS if false is None else _read_facts(false), open_model(model, device)
    if paths and not isinstance(trained.predictor, Walker):
        raise UsageError(
            f"{trained.name} walks no paths. Leave out --paths, or train a model such as minerva."
        )
    adviser = Adviser(trained, denied, paths or USUAL_PATHS)
    if not (count := adviser.calibration.facts):
        _log.warning(
            "The model had too few validation facts, so its probabilities are guesses. Go by their order."
        )
    elif adviser.calibration.is_rough:
        _log.warning("The probabilities rest on only %d validation facts, so they are rough.", count)
    return adviser


def _read_facts(source: SourceLike) -> pl.DataFrame:
    """The rows may be copied from what `predict` wrote."""
    return read_triples(source).select(as_written(pl.all()).name.keep())


def _check(adviser: Adviser, facts: pl.DataFrame) -> Found:
    found = adviser.check(facts)
    if missed := found.facts["probability"].null_count():
        _log.warning("No probability could be given to %s. The reasons say why.", counted(missed, "fact"))
    return found


def _write(result: Predicted, output: Path) -> None:
    suffix = output.suffix.lower()
    with replacing(output) as path, path.open("wb") as file:
        if suffix in _SEPARATORS:
            file.write(result.text(_SEPARATORS[suffix]).encode())
        else:
            result.table.write_parquet(file)
