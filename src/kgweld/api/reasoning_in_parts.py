"""`reason` on Spark, or under a limit on memory."""

import io
import logging
import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import narwhals as nw
import polars as pl

from kgweld.api.reasoner import PROOFS, check_suffix, summarised
from kgweld.engines import PartEngine
from kgweld.engines.choosing import EngineLike, opened
from kgweld.engines.held import RECORDS, HeldGraph
from kgweld.errors import UsageError
from kgweld.formats.remarks import warn_of_reading
from kgweld.formats.writers.notebook import Shown
from kgweld.formats.writers.ntriples import write_triples
from kgweld.graph import Graph
from kgweld.progress import step
from kgweld.reasoning import Proof, read_rules
from kgweld.reasoning.datalog.mistaken import mistaken_properties
from kgweld.reasoning.distributed.closure import MOST_PROVED, HeldClosure
from kgweld.reasoning.facts.intake import Triples, blank_scopes, numbered_text, sorted_out
from kgweld.reasoning.facts.showing import POSITIONS
from kgweld.reasoning.facts.terms import Terms
from kgweld.run.distributed.publishing import check_target, write_lines
from kgweld.run.distributed.reading import read_held
from kgweld.run.folder.output import PathLike, check_output, replacing, reporting_os_errors

_FACTS = {**dict.fromkeys(POSITIONS, pl.String), "inferred": pl.Boolean}


@dataclass(frozen=True)
class ReasonedInParts(Shown):
    """A closure that was made in parts. Unlike a `Reasoner`, it takes no updates and no further questions.

    `contradictions` has the first thousand of each rule, and `contradiction_count` counts them all.
    """

    _shown = ("contradictions",)
    asserted: int
    inferred: int
    contradiction_count: int
    contradictions: pl.DataFrame = field(repr=False)
    output: str | None
    proofs_file: str | None
    _proofs: list[Proof] = field(repr=False)
    _triples: pl.DataFrame | None = field(repr=False)

    @property
    def triples(self) -> pl.DataFrame:
        """As `Reasoner.triples`. They are brought back only if there is no output."""
        if self._triples is None:
            raise UsageError(f"The triples are in {self.output}. Give no output to have them as a frame.")
        return self._triples

    @property
    def consistent(self) -> bool:
        return not self.contradiction_count

    def contradiction_proofs(self) -> Iterator[Proof]:
        """A proof for each row of `contradictions`."""
        return iter(self._proofs)

    def summary(self) -> str:
        return summarised(self.asserted, self.inferred, self.output)


def reason_in_parts(
    sources: Triples,
    output: PathLike | None,
    running: tuple[EngineLike, str | None, str | int | None],
    *,
    inferred_only: bool,
    rules: PathLike | None,
    skip_rules: Collection[str],
    base_iri: str,
    skip_bad_rows: bool,
    **options: Any,
) -> ReasonedInParts:
    """`running` has the options `engine`, `master` and `memory_limit`."""
    own, given = read_rules(rules) if rules is not None else [], sorted_out(sources)
    skipped = [skip_rules] if isinstance(skip_rules, str) else skip_rules
    place = None if output is None else os.fspath(output)
    if place:
        check_suffix(place)
    with opened(*running, beside=place) as engine:
        assert engine is not None
        proofs_file = _checked(engine, place, sources, rules) if place else None
        if isinstance(given, pl.DataFrame):
            graph = HeldGraph.of(_graph_of(given), engine)
        else:
            graph = read_held(engine, given, base_iri=base_iri, skip_bad_rows=skip_bad_rows)
            warn_of_reading(graph)
        scopes = blank_scopes(graph.sources, given, {})
        closure = HeldClosure(graph, scopes, rules=own, skip_rules=skipped, **options)
        if own:
            used = engine.collect(graph.statements.select("predicate").unique()).to_series()
            for doubt in mistaken_properties(own, closure.terms.spell(used)):
                logging.getLogger("kgweld").warning(doubt)
        counts = dict(engine.collect(closure.facts.group_by("inferred").agg(nw.len())).iter_rows())
        found = closure.contradictions
        proofs, table = list(found.proofs()), found.table
        triples = _collected(engine, closure) if place is None else None
        if place:
            with step("Writing"):
                _write(engine, closure, place, inferred_only=inferred_only)
        if proofs_file:
            _write_proofs(engine, proofs, len(found), proofs_file)
    sizes = counts.get(False, 0), counts.get(True, 0), len(found)
    return ReasonedInParts(*sizes, table, place, proofs_file, proofs, triples)


def _checked(engine: PartEngine, output: str, *inputs: object) -> str | None:
    """The file for the proofs, beside the output. A pipe or a device has none."""
    check_target(engine, output, *inputs)
    if (local := engine.storage.local(output)) is None:
        folder, _, name = output.rstrip("/").rpartition("/")
        return f"{folder}/{Path(name).with_suffix(PROOFS)}"
    if local.exists() and not (local.is_file() or local.is_dir()):
        return None
    check_output(proofs := (local.resolve() if local.is_symlink() else local).with_suffix(PROOFS), *inputs)
    return str(proofs)


def _graph_of(texts: pl.DataFrame) -> Graph:
    """Triples that were given as terms. A held graph's ids follow the order of the kinds."""
    terms = Terms()
    triples = numbered_text(texts, terms)
    ordered = terms.frame.with_row_index().sort("kind", maintain_order=True)
    ids, none = ordered["index"].arg_sort().cast(pl.Int32), pl.lit(None, pl.Int32)
    triples = triples.select(ids.gather(triples[name]).alias(name) for name in POSITIONS)
    statements = triples.with_columns(**dict.fromkeys(["source", "graph", "file", "line"], none))
    return Graph((), ordered.drop("index"), statements, RECORDS.to_frame().drop("record"))


def _collected(engine: PartEngine, closure: HeldClosure) -> pl.DataFrame:
    spell, tables = closure.spelled(closure.facts)
    (spelled,) = engine.each_part(lambda _, *frames: [spell(*frames)], tables, [_FACTS])
    return engine.collect(spelled).sort(POSITIONS)


def _write(engine: PartEngine, closure: HeldClosure, output: str, *, inferred_only: bool) -> None:
    facts = closure.facts.filter(nw.col("inferred")) if inferred_only else closure.facts
    spell, tables = closure.spelled(facts.drop("inferred"))

    def lines(_: int, *frames: pl.DataFrame) -> bytes:
        write_triples(spell(*frames), text := io.BytesIO())
        return text.getvalue()

    write_lines(engine, lines, tables, output, ".nt")


def _write_proofs(engine: PartEngine, proofs: list[Proof], count: int, path: str) -> None:
    text = "".join(f"{proof.text()}\n\n" for proof in proofs)
    if more := count - len(proofs):
        text += (
            f"{more:,} more are not shown: a job in parts proves the first {MOST_PROVED:,} of each rule.\n"
        )
    with reporting_os_errors(Path(path)):
        if not proofs:
            engine.storage.remove(path)  # An earlier run's would speak of another graph.
        elif engine.storage.local(path) is None:
            engine.storage.write(path, text.encode())
        else:
            with replacing(path) as draft:
                draft.write_bytes(text.encode())
