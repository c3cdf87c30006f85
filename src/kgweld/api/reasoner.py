"""`Reasoner`: a graph with what follows from it, what contradicts in it, and why."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.formats import read_sources
from kgweld.formats.files import COMPRESSIONS
from kgweld.formats.remarks import warn_of_reading
from kgweld.formats.writers.notebook import Shown
from kgweld.formats.writers.ntriples import write_ntriples
from kgweld.graph import Graph
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.progress import step
from kgweld.reasoning import Closure, Proof, read_rules
from kgweld.reasoning.datalog.mistaken import mistaken_properties
from kgweld.reasoning.facts.intake import Intake, TermLike, Triples
from kgweld.reasoning.facts.showing import POSITIONS, spelled_batches
from kgweld.reasoning.facts.window import Time, Width, Window
from kgweld.report.wording import counted
from kgweld.run.folder.output import PathLike, beside, check_output, input_paths, replacing

PROOFS = ".contradictions.txt"
_OTHER_FORMATS = (".rdf", ".owl", ".xml", ".jsonld", ".json", ".csv", ".tsv", ".parquet", *COMPRESSIONS)


class Reasoner(Shown):
    """A graph that is kept closed as triples are added and retracted.

    Wherever it takes triples, they may be sources as `fuse` takes them, a list of (subject, predicate,
    object), or a frame with just those columns. A term is text as N-Triples spells it, a bare IRI, a name
    with the prefix rdf:, rdfs:, owl: or xsd:, or a term of rdflib.
    """

    _shown = ("contradictions",)

    def __init__(
        self,
        triples: Triples | None = None,
        *,
        profile: str = "owl-rl",
        rules: PathLike | None = None,
        axioms: bool = False,
        skip_rules: Collection[str] = (),
        limit: int | None = None,
        defer: bool = False,
        window: Width | None = None,
        base_iri: str = DEFAULT_BASE,
        skip_bad_rows: bool = False,
    ) -> None:
        """Most arguments are those of `reason`.

        With `defer`, updates wait until the next question, and are then worked in together. With `window`,
        a number or a timedelta, triples that are added with a time hold for so long.
        """

        def read(sources: Any) -> Graph:
            self._inputs += input_paths(sources)
            graph = read_sources(sources, base_iri=base_iri, skip_bad_rows=skip_bad_rows)
            warn_of_reading(graph)
            return graph

        own = read_rules(rules) if rules is not None else []
        skipped = [skip_rules] if isinstance(skip_rules, str) else skip_rules
        self._defer, self._inputs = defer, input_paths(rules)
        self._output: Path | None = None
        self._intake = Intake(read)
        self._window = None if window is None else Window(window)
        terms, first = self._intake.first(triples)
        self.closure = Closure(
            terms, profile=profile, rules=own, axioms=axioms, skip_rules=skipped, limit=limit
        )
        if own:
            for doubt in mistaken_properties(own, terms.spell(first[0]["predicate"].unique())):
                logging.getLogger("kgweld").warning(doubt)
        self._enter(*first, None)

    def add(self, triples: Triples, time: Time | None = None) -> Self:
        """Assert triples. If the closure would pass its limit, it stays as it was."""
        return self._enter(*self._intake.numbered(triples, self.closure.terms), time)

    def retract(self, triples: Triples) -> Self:
        """Take back asserted triples, and all that follows only from them. Others are passed over."""
        numbered, _ = self._intake.numbered(triples, self.closure.terms)
        if self._window:
            self._window.forget(numbered)
        self.closure.retract(numbered)
        return self._settled()

    def advance(self, time: Time) -> Self:
        """Slide the window on to a time, and retract the triples that have left it."""
        self._expire(time)
        return self._settled()

    @property
    def triples(self) -> pl.DataFrame:
        """`subject`, `predicate` and `object` as N-Triples spells them, and whether each is `inferred`."""
        return self.match()

    def match(
        self,
        subject: TermLike | None = None,
        predicate: TermLike | None = None,
        object: TermLike | None = None,
    ) -> pl.DataFrame:
        """The rows of `triples` that have the terms which are given."""
        terms = self.closure.terms
        facts = self.closure.facts(pattern=self._intake.pattern((subject, predicate, object), terms))
        return facts.with_columns(terms.spell(facts[name]) for name in POSITIONS).sort(POSITIONS)

    def __contains__(self, triple: Sequence[TermLike]) -> bool:
        return not self.match(*triple).is_empty()

    def prove(self, subject: TermLike, predicate: TermLike, object: TermLike) -> Proof | None:
        """Why a triple holds, down to files and lines, or None if it does not follow."""
        triple, _ = self._intake.numbered([(subject, predicate, object)], self.closure.terms)
        return self.closure.prove(*triple.row(0))

    @property
    def contradictions(self) -> pl.DataFrame:
        """`contradiction` (its number), `rule` and `problem`."""
        return self.closure.contradictions.table

    @property
    def consistent(self) -> bool:
        return not self.closure.contradictions

    def contradiction_proofs(self) -> Iterator[Proof]:
        """A proof for each row of `contradictions`."""
        return self.closure.contradictions.proofs()

    def write(self, output: PathLike, *, inferred_only: bool = False) -> None:
        """Write the triples as N-Triples, and any contradictions with their proofs to a file beside them."""
        check_outputs(output, self._inputs)
        facts, proofs = self.closure.facts(), contradictions_path(output)
        facts = facts.filter("inferred") if inferred_only else facts
        with step("Writing"), replacing(output) as path:
            write_ntriples(spelled_batches(facts, self.closure.terms), path)
            if proofs and self.consistent:
                proofs.unlink(missing_ok=True)  # An earlier run's would speak of another graph.
            elif proofs:
                with replacing(proofs) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
                    file.writelines(f"{proof.text()}\n\n" for proof in self.contradiction_proofs())
        self._output = Path(output)

    def summary(self) -> str:
        """What the command prints."""
        inferred = self.closure.facts()["inferred"]
        return summarised(int((~inferred).sum()), int(inferred.sum()), self._output)

    def __repr__(self) -> str:
        if not self._defer:
            with suppress(InputError):  # Too many names of one thing to spell out.
                return f"<Reasoner: {self.summary().splitlines()[0]}>"
        return "<Reasoner>"

    def _enter(self, triples: pl.DataFrame, paths: list[str], time: Time | None) -> Self:
        if time is not None:
            self._expire(time)
        if self._window is None or self._window.enter(triples, time):
            self.closure.add(triples, paths)
        return self._settled()

    def _expire(self, time: Time) -> None:
        if self._window is None:
            raise UsageError("Triples have times only in a window: Reasoner(..., window=WIDTH).")
        self.closure.retract(self._window.advance(time))

    def _settled(self) -> Self:
        if not self._defer:
            self.closure.settle()
        return self


def summarised(asserted: int, inferred: int, output: PathLike | None) -> str:
    counts = f"From {counted(asserted, 'triple')}, inferred {inferred:,} more."
    return f"{counts}\nWrote {output}." if output else counts


def contradictions_path(output: PathLike) -> Path | None:
    return beside(output, PROOFS)


def check_outputs(output: PathLike, *inputs: object) -> None:
    """Refuse an output that would replace an input, or whose name promises another format."""
    check_output(output, *inputs)
    if proofs := contradictions_path(output):
        check_output(proofs, *inputs)
    check_suffix(output)


def check_suffix(output: PathLike) -> None:
    if Path(output).suffix.lower() in _OTHER_FORMATS:
        raise UsageError(
            f"The closure is N-Triples, so its file cannot end in {Path(output).suffix}. Use .nt."
        )
