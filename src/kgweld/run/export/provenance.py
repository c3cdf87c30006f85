"""A run as quads: the fused graph, what each source said for it, what lost, and PROV-O on how they relate."""

import hashlib
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import PurePath
from urllib.parse import quote

import polars as pl

from kgweld.formats.writers.ntriples import blank, iri, literal
from kgweld.formats.writers.pieces import unbroken
from kgweld.graph.model import AS_IS, CLASS, LINK, PLACEHOLDER, row_number
from kgweld.graph.vocabulary import LABEL, RDF, SAME_AS, TYPE, XSD
from kgweld.run.export.facts import SAYING, with_lines
from kgweld.run.export.finished import ASSERTED, TRIPLES, Finished

PROV = "http://www.w3.org/ns/prov#"
BATCH = 200_000

_STATUS, _KIND = pl.col("status"), pl.col("kind")


def quads(run: Finished) -> Iterator[pl.DataFrame]:
    """Batches of `s`, `p`, `o` and, unless they are of the default graph, `g`, as N-Quads spells them."""
    for graph in run.graphs():
        name = [] if graph == ASSERTED else [pl.lit(_own(run, "graph", graph)).alias("g")]
        yield from (batch.with_columns(name) for batch in run.triples(graph))
    yield from _Claims(run).quads()
    described = pl.DataFrame(list(_description(run)), TRIPLES, orient="row")
    yield described.unique(maintain_order=True).with_columns(g=pl.lit(_own(run, "graph", "provenance")))


def _own(run: Finished, kind: str, name: str) -> str:
    return f"<{run.base}run/{kind}/{quote(name, safe='')}>"


class _Lines:
    """The triples of graph.nt by line, for one who never asks for an earlier one than last time."""

    def __init__(self, batches: Iterator[pl.DataFrame]) -> None:
        self._batches, self._first = batches, 1
        self._held = TRIPLES.to_frame()

    def at(self, lines: pl.Series) -> pl.DataFrame:
        last = int(lines.to_numpy().max(initial=self._first - 1))
        while self._first + self._held.height <= last:
            self._held = pl.concat([self._held, next(self._batches)])
        found = self._held.gather(lines - self._first)
        self._held, self._first = self._held.slice(last + 1 - self._first), last + 1
        return found


class _Claims:
    """Each input statement as a quad of its source's graph if it stands, and else as a described claim."""

    def __init__(self, run: Finished) -> None:
        self._run, self._disputed = run, 0
        unnamed = run.clusters.group_by("entity").agg(pl.col("id").str.starts_with("_:").all())
        self._ids = unnamed["entity"].sort()
        self._blank = unnamed.filter("id")["entity"].implode()

    def quads(self) -> Iterator[pl.DataFrame]:
        lines = _Lines(self._run.triples())
        facts = self._run["facts"].select(*SAYING, "kind", "status", "probability", "source", "graph_line")
        for batch in unbroken(facts.filter(_KIND != PLACEHOLDER).collect_batches(chunk_size=BATCH), "entity"):
            graphs = {name: _own(self._run, "source", name) for name in batch["source"].unique()}
            batch = with_lines(batch.with_columns(g=pl.col("source").replace(graphs)))
            backing = batch.select("graph_line", "g").drop_nulls().unique(maintain_order=True)
            yield lines.at(backing["graph_line"]).with_columns(backing["g"])
            rest = self._spelled(batch.filter(pl.col("graph_line").is_null()))
            yield rest.filter(_STATUS == "accepted").select(*"spog").unique(maintain_order=True)
            yield self._described(rest.filter(_STATUS != "accepted"))

    def _spelled(self, facts: pl.DataFrame) -> pl.DataFrame:
        """What is not in the fused graph: an entity's values that lost, or won in another spelling."""
        value = pl.col("value")
        start, stop = (self._ids.search_sorted(facts["entity"], side) for side in ("left", "right"))
        facts = facts.filter(
            start < stop,
            _KIND != AS_IS,
            (pl.col("property") != SAME_AS) | (value != pl.col("entity")),
        )
        return facts.with_columns(
            s=self._node(pl.col("entity")),
            p=iri(pl.col("property")),
            o=pl.coalesce(
                self._node(pl.when(_KIND == LINK).then(value)),
                iri(pl.when(_KIND == CLASS).then(value)),
                literal(value, pl.col("value_datatype"), pl.col("language")),
            ),
        )

    def _node(self, entity: pl.Expr) -> pl.Expr:
        return (
            pl.when(entity.is_in(self._blank))
            .then(blank(entity))
            .otherwise(iri(self._run.namespace + entity))
        )

    def _described(self, claims: pl.DataFrame) -> pl.DataFrame:
        """Reified, so that no store takes them for facts, however it joins its graphs."""
        claims = claims.unique([*"spog"], keep="first", maintain_order=True)
        claims = claims.with_columns(number=row_number() + self._disputed)
        self._disputed += claims.height
        said = {
            f"<{TYPE}>": pl.lit(f"<{RDF}Statement>"),
            **{f"<{RDF}{place}>": pl.col(place[0]) for place in ("subject", "predicate", "object")},
            f"<{PROV}wasDerivedFrom>": pl.col("g"),
            _own(self._run, "term", "status"): '"' + _STATUS + '"',
            _own(self._run, "term", "probability"): pl.format(f'"{{}}"^^<{XSD}double>', "probability"),
        }
        rows = pl.concat(claims.select("number", p=pl.lit(p), o=o) for p, o in said.items())
        return (
            rows.drop_nulls()
            .sort("number", maintain_order=True)
            .select(
                s=pl.format("_:claim{}", "number"),
                p="p",
                o="o",
                g=pl.lit(_own(self._run, "graph", "disputed")),
            )
        )


def _description(run: Finished) -> Iterator[tuple[str, str, str]]:
    inputs = run.manifest["inputs"]
    digest = hashlib.sha256(" ".join(sorted(file["sha256"] for file in inputs)).encode()).hexdigest()
    activity, agent = _own(run, "activity", digest[:16]), _own(run, "agent", "kgweld")
    fused, with_facts = (
        _own(run, "graph", ASSERTED),
        set(run["facts"].select("source").unique().collect()["source"]),
    )
    yield from _thing(agent, "SoftwareAgent", f"kgweld {run.manifest.get('kgweld') or version('kgweld')}")
    yield from _thing(activity, "Activity", "Fusion")
    yield activity, f"<{PROV}wasAssociatedWith>", agent
    for graph in run.graphs():
        name = _own(run, "graph", graph)
        yield from _thing(name, "Entity", "The default graph" if name == fused else f"The {graph} facts")
        yield name, f"<{PROV}wasGeneratedBy>", activity
        if name != fused:
            yield name, f"<{PROV}wasDerivedFrom>", fused
    for file in inputs:
        source, read = _own(run, "source", file["source"]), _own(run, "input", file["sha256"])
        yield from _thing(source, "Entity", file["source"])
        # Where a file lay is nobody else's business.
        yield from _thing(read, "Entity", PurePath(file["path"]).name)
        yield activity, f"<{PROV}used>", read
        yield source, f"<{PROV}wasDerivedFrom>", read
        made = fused if file["source"] in with_facts else _own(run, "graph", "extracted")
        yield made, f"<{PROV}wasDerivedFrom>", source


def _thing(name: str, kind: str, label: str) -> Iterator[tuple[str, str, str]]:
    nothing = pl.lit(None, pl.String)
    yield name, f"<{TYPE}>", f"<{PROV}{kind}>"
    yield name, f"<{LABEL}>", pl.select(literal(pl.lit(label), nothing, nothing)).item()
