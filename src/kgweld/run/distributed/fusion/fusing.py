"""The main job in parts, stage by stage."""

from dataclasses import dataclass, replace
from pathlib import Path

import narwhals as nw
import polars as pl

from kgweld.alignment.distributed.rounds import PartedAlignment
from kgweld.alignment.distributed.sizing import FIXED_BYTES
from kgweld.engines import PartEngine, Table, union
from kgweld.engines.held import HeldGraph
from kgweld.engines.sizes import ROW_BYTES
from kgweld.graph import Kind
from kgweld.report.matches import records_in
from kgweld.run.config.job import Job
from kgweld.run.config.settings import Settings
from kgweld.run.config.target import read_target
from kgweld.run.decisions.applying import read_decisions, settle_decisions
from kgweld.run.decisions.model import VALUE, names_frame
from kgweld.run.distributed.fusion.digests import Digester
from kgweld.run.distributed.fusion.ends import Survey, find_ends
from kgweld.run.distributed.fusion.finishing import drafting, finish_parts, join_parts
from kgweld.run.distributed.fusion.gathered import Gathered, Shown
from kgweld.run.distributed.fusion.hashing import hash_files
from kgweld.run.distributed.fusion.heritage import Heritage, inherit
from kgweld.run.distributed.fusion.ids import groups_of, identify_in_parts, source_table
from kgweld.run.distributed.fusion.limits import axioms_refused
from kgweld.run.distributed.fusion.named import pair_tables
from kgweld.run.distributed.fusion.pieces import records_only
from kgweld.run.distributed.fusion.reading import read_in_parts
from kgweld.run.distributed.fusion.sampling import draw_sample
from kgweld.run.distributed.fusion.settling import Settled, settle
from kgweld.run.distributed.fusion.shares import SCRATCH, Shares, require_shared
from kgweld.run.distributed.fusion.succession import Succession, find_overlaps
from kgweld.run.distributed.fusion.welding import Welder, regroup
from kgweld.run.distributed.linking.columns import Columns, read_columns
from kgweld.run.distributed.linking.linking import link_in_parts
from kgweld.run.folder import layout
from kgweld.run.folder.digests import files_under
from kgweld.run.folder.drafts import Draft
from kgweld.run.folder.partitions import place_of
from kgweld.run.folder.state import TABLE
from kgweld.run.gates.checks import Gatekeeper
from kgweld.run.identity.absence import ABSENT
from kgweld.run.pipeline import Clock, Run
from kgweld.run.renewal import Made
from kgweld.run.results.writing import config_files, manifest_of, summary_writers
from kgweld.run.stages.entities import named_records
from kgweld.run.stages.known import read_known

# More would teach nothing more, however much memory there is.
MOST_SAMPLED = 1_000_000
# What merging, resolving and writing take for each statement.
STATEMENT_BYTES, LEAST_STATEMENTS = 1500, 60_000
MADE = Made(by_update=False, reason="it worked in parts")


def fuse_in_parts(
    engine: PartEngine, job: Job, settings: Settings, folder: Path
) -> tuple[Gathered, list[Path]]:
    """Replace the run in `folder`. Also gives where files that a user had changed were kept."""
    least_parts = job.running.get("parts")
    # A process that has aligned still holds what the aligner loaded.
    most = max(LEAST_STATEMENTS, (engine.memory - FIXED_BYTES) // STATEMENT_BYTES)
    with drafting(folder) as draft:
        scratch = draft.path.absolute() / SCRATCH
        require_shared(engine, scratch.parent)
        clock = Clock()
        with clock.stage("read"):
            graph, places = read_in_parts(engine, job.sources, settings)
            if (survey := Survey.of(graph)).binds:
                raise axioms_refused()
            # These are needed only after alignment, which is too late to find a fault in them.
            read_target(settings, records_only(graph.sources).graph, places)
            if job.known is not None:
                read_known(job.known)
        with clock.stage("compare"):
            heritage = inherit(graph, folder, scratch, min(most, MOST_SAMPLED))
            settings = replace(settings, decisions=read_decisions(folder, heritage.focus, heritage.lineage))
        statements = engine.count(graph.statements)
        parts = max(-(-statements // most), least_parts or engine.parts_for(statements))
        work = _Work(job, settings, places, graph, survey, heritage, clock, parts, min(most, MOST_SAMPLED))
        shown, lines = work.fuse(scratch.parent, least_parts)
        Gatekeeper(settings.gates).check(shown)
        kept = _publish(engine, draft, job, shown, heritage, lines)
        return Gathered(shown, folder), kept


@dataclass(frozen=True)
class _Work:
    """`sample` is in statements."""

    job: Job
    settings: Settings
    places: dict[str, Path]
    graph: HeldGraph
    survey: Survey
    heritage: Heritage
    clock: Clock
    parts: int
    sample: int

    def fuse(self, draft: Path, least_parts: int | None) -> tuple[Shown, list[int]]:
        """Write every table's parts into the draft. Also gives each part's lines of the graph."""
        graph, engine, clock, settings = self.graph, self.graph.engine, self.clock, self.settings
        with clock.stage("values"):
            columns = read_columns(graph, settings)
        with clock.stage("align"):
            alignment = link_in_parts(graph, self.job.seeds, settings, least_parts, columns=columns)
        if engine.name == "local":
            # The joins from here on share this process with what the aligner loaded.
            room = max(LEAST_STATEMENTS, (engine.memory - FIXED_BYTES) // ROW_BYTES)
            engine.part_rows = min(engine.part_rows, room)
        with clock.stage("identify"):
            placed, succession = self._identify(alignment)
        with clock.stage("sample"):
            ends = find_ends(graph, placed, self.survey)
            settled, run = self._settle(placed, ends, columns, alignment)
        shares = Shares(draft, self.parts, Digester(graph.sources, settings.min_probability))
        welder = Welder(graph.sources, graph.keys, settled, self.parts)
        with clock.stage("write"):
            of_pairs = shares.write_pairs(engine, pair_tables(alignment, placed, self.parts))
        with clock.stage("merge"):
            tables = regroup(graph, placed, ends, welder)
            if succession and run.lineage:
                tables += succession.change_tables(run.lineage.previous, placed)
            shown = records_in(of_pairs.tables["pairs"])
            of_entities, lines = shares.write_entities(engine, tables, welder, shown)
        with clock.stage("write"):
            redirects = shares.write_redirects(engine, succession.redirect_tables()) if succession else 0
            if (absent := self.heritage.absent) is not None and engine.count(absent):
                engine.write_parquet(
                    engine.ranges(absent, ["name"]), str(draft / layout.STATE / (ABSENT + TABLE))
                )
            finish_parts(draft, has_redirects=bool(redirects))
        totals = {"statements": engine.count(ends), "records": engine.count(placed)}
        return Shown(run, of_pairs | of_entities, totals), lines

    def _identify(self, alignment: PartedAlignment) -> tuple[Table, Succession | None]:
        engine, old, retired = self.graph.engine, self.heritage.old, self.heritage.retired
        blanks, returned = self.survey.kinds[Kind.BLANK], self.heritage.returned
        if old is None or retired is None:
            return identify_in_parts(self.graph, alignment.clusters, blanks=blanks), None
        claims = [each.select("record", "place", "entity") for each in (old, returned) if each is not None]
        shared = find_overlaps(engine, union(claims), groups_of(alignment.clusters), self.parts)
        kept = shared.filter(nw.col("keeps")).select("group", "place", entity="old")
        taken = union([old.select("entity"), retired.select(entity="old")])
        placed = identify_in_parts(self.graph, alignment.clusters, blanks=blanks, kept=kept, taken=taken)
        return placed, Succession.of(engine, old, retired, shared, placed, self.parts)

    def _settle(
        self, placed: Table, ends: Table, columns: Columns, found: PartedAlignment
    ) -> tuple[Settled, Run]:
        settings, known, places = self.settings, self.job.known, self.places
        told = self._told(placed, ends)
        sample, census = draw_sample(self.graph, placed, ends, self.survey, told, self.sample)
        target = read_target(settings, sample.graph, places)
        settled, values, verdicts = settle(sample, census, columns, settings, known, target, self.clock)
        alignment = replace(sample.alignment, precision=found.precision, recall=found.recall)
        run = Run(
            settings, places, sample.graph, values, alignment, verdicts, self.clock, self.heritage.lineage
        )
        return settled, run

    def _told(self, placed: Table, ends: Table) -> pl.Series:
        """The places of the entities with a value that is known or decided, and of what they link to.

        These teach which sources to trust, so the sample must have them.
        """
        engine, places = self.graph.engine, [pl.Series("place", dtype=pl.Int64)]
        if decided := self.settings.decisions.of(VALUE):
            named = placed.join(source_table(self.graph), on="source").select("id", "place", source="name")
            givers = engine.load(names_frame(decision.left for decision in decided))
            places.append(engine.collect(named.join(givers, on=["source", "id"]))["place"])
        if self.job.known is not None:
            places.append(read_known(self.job.known).select(place=place_of(pl.col("entity")))["place"])
        if (told := pl.concat(places).drop_nulls().unique()).is_empty():
            return told
        linked = ends.join(engine.load(told.to_frame("own")), on="own", how="semi").select(place="other")
        return pl.concat([told, engine.collect(linked.drop_nulls().unique())["place"]])


def _publish(
    engine: PartEngine, draft: Draft, job: Job, shown: Shown, heritage: Heritage, lines: list[int]
) -> list[Path]:
    """One machine gets the single files that it would have had from a whole run."""
    run, folder, in_parts = shown.run, draft.folder, dict[str, object]()
    with run.clock.stage("write"):
        if engine.name == "local":
            join_parts(draft.path, lines)
        else:
            in_parts = {"graph_lines": lines}
        for name, write in summary_writers(shown, folder).items():
            write(draft.path / name)
        folders = (place / name for place in (draft.path, folder) for name in layout.OUTPUTS)
        draft.hashes = hash_files(engine, [file for each in folders for file in files_under(each)])
    records = named_records(heritage.focus).with_columns(entity=pl.lit(""))
    decided = settle_decisions(folder, replace(run, graph=heritage.focus), records)
    return draft.publish(manifest_of(shown, MADE, job) | in_parts | decided, spare=config_files(run))
