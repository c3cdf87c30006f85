"""`query`: SPARQL over sources and runs."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import polars as pl

from kgweld import extras
from kgweld.api.catalogue import QUERIERS
from kgweld.errors import UsageError, require_among
from kgweld.formats import SourceLike
from kgweld.formats.files import File
from kgweld.formats.sources import require
from kgweld.formats.writers.notebook import Shown
from kgweld.reasoning.facts.terms import Terms
from kgweld.report.wording import counted
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.run.query.answers import GRAPH_FORMATS, TABLE_FORMATS, Answer, as_frame, serialised
from kgweld.run.query.dataset import Dataset
from kgweld.run.query.patterns import PatternStore, parse_pattern
from kgweld.run.query.sparql import Query, on_deep_stack
from kgweld.run.query.store import Store
from kgweld.run.stages.linking import Sources
from kgweld.subgraphs.devices import Device


@dataclass(frozen=True)
class Answered(Shown):
    """The answer to a query."""

    _shown = ("rows",)
    _answer: Answer = field(repr=False)
    _format: str | None = field(repr=False)
    output: Path | None

    @cached_property
    def rows(self) -> pl.DataFrame:
        """A column for each variable of SELECT, or the `subject`, `predicate` and `object` of CONSTRUCT."""
        return as_frame(self._answer)

    def __bool__(self) -> bool:
        """The answer to ASK, and otherwise whether anything was found."""
        return self._answer if isinstance(self._answer, bool) else len(self._answer) > 0

    def text(self, format: str | None = None) -> str:
        """The answer in a standard format."""
        return serialised(self._answer, format or self._format).decode()

    def summary(self) -> str:
        """What the command prints: the answer, or where it was written."""
        if not self.output:
            return self.text().removesuffix("\n")
        if isinstance(self._answer, bool):
            return f"Wrote the answer to {self.output}."
        unit = "triple" if isinstance(self._answer, pl.Series) else "row"
        return f"Wrote {counted(len(self._answer), unit)} to {self.output}."


def query(
    sources: Sources | Iterator[SourceLike] | SourceLike,
    sparql: PathLike,
    output: PathLike | None = None,
    *,
    infer: bool = False,
    rules: PathLike | None = None,
    format: str | None = None,
    config: PathLike | None = None,
    method: str = "sparql",
    device: str = "cpu",
) -> Answered:
    """Answer a SELECT, ASK, CONSTRUCT or DESCRIBE query. Nothing is changed, and the network is not used.

    Args:
        sources: any sources, and run folders, which stand for their fused graph.
        sparql: the query, or a file that holds it.
        output: where to write the answer. Without it nothing is written.
        infer: add what follows under OWL 2 RL.
        rules: a file of further rules to infer with.
        format: csv, tsv, json or xml; for triples nt, ttl, rdf or jsonld. By default the output's ending.
        config: a kgweld.toml that says how to read the sources.
        method: sparql, or gpsense, which answers only triple patterns and loads a large graph far sooner.
        device: cpu, or cuda for gpsense.
    """
    querier = Querier(sources, infer=infer, rules=rules, config=config, method=method, device=device)
    return querier.query(sparql, output, format=format)


class Querier:
    """Answers many queries, and loads the sources once. The arguments are those of `query`."""

    def __init__(
        self,
        sources: Sources | Iterator[SourceLike] | SourceLike,
        *,
        infer: bool = False,
        rules: PathLike | None = None,
        config: PathLike | None = None,
        method: str = "sparql",
        device: str = "cpu",
    ) -> None:
        require_among(method, QUERIERS, "method")
        if device != "cpu" and (device, method) != ("cuda", "gpsense"):
            raise UsageError(f'The device must be cpu, or cuda with --method gpsense, and is "{device}".')
        sources = list(sources) if isinstance(sources, Iterator) else sources
        self._inputs, self._dataset = (sources, rules, config), Dataset(sources, config)
        self._infer, self._rules = infer or bool(rules), rules
        self._device = None if method == "sparql" else _device(device)

    def query(
        self, sparql: PathLike, output: PathLike | None = None, *, format: str | None = None
    ) -> Answered:
        written = None if output is None else Path(output)
        format = _format(format, written)
        if written:
            check_output(written, sparql, *self._inputs)
        asked, prefixes = _read_query(sparql), self._dataset.prefixes
        asked.check(prefixes)
        if self._device:
            pattern = parse_pattern(asked, prefixes)
            answer: Answer = self._patterns.answer(pattern)
        else:
            store = self._store
            answer = on_deep_stack(lambda: store.answer(asked, prefixes))
        if written:
            with replacing(written) as path:
                path.write_bytes(serialised(answer, format))
        return Answered(answer, format, written)

    @cached_property
    def _store(self) -> Store:
        return Store.of(*self._triples())

    @cached_property
    def _patterns(self) -> PatternStore:
        assert self._device
        return PatternStore(*self._triples(), self._device)

    def _triples(self) -> tuple[Terms, pl.DataFrame]:
        return self._dataset.with_inferences(self._rules) if self._infer else self._dataset.stated()


def _device(name: str) -> Device:
    if name == "cpu":
        return Device()
    extras.require("learn", "A GPU")
    import torch

    from kgweld.learn.training.stepping import find_device

    return Device(torch, find_device(name))


def _format(format: str | None, output: Path | None) -> str | None:
    format = format or (output and output.suffix[1:].lower()) or None
    if format not in (None, *TABLE_FORMATS, *GRAPH_FORMATS):
        raise UsageError(
            f'"{format}" is not a format. Use one of: {", ".join(TABLE_FORMATS + GRAPH_FORMATS)}.'
        )
    return format


def _read_query(sparql: PathLike) -> Query:
    """Every query has a space or a brace, and so few paths do that those must exist."""
    if isinstance(sparql, str) and re.search(r"[\s{<]", sparql) and not os.path.isfile(sparql):  # noqa: PTH113 (never raises)
        return Query(sparql.removeprefix("\ufeff"))
    require(Path(sparql))
    return Query(File(Path(sparql)).text(), str(sparql))
