"""Find which records are one thing, on an engine that works in parts."""

from functools import partial

import narwhals as nw

from kgweld.alignment import align_records
from kgweld.alignment.distributed.describing import describe
from kgweld.alignment.distributed.dossiers import Outline
from kgweld.alignment.distributed.rounds import PartedAlignment, align_in_parts
from kgweld.alignment.distributed.sizing import require_room
from kgweld.engines.held import HeldGraph
from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.progress import step
from kgweld.run.config.settings import Settings
from kgweld.run.distributed.linking.columns import Columns, read_columns
from kgweld.run.distributed.linking.telling import rule_keys, told_in_parts


def refuse_in_parts(settings: Settings, *, ranked: bool = False) -> None:
    """Say, before anything is read, what cannot be done in parts."""
    whole = "in one process: leave out --engine spark, --memory-limit and --parts."
    if not settings.align.is_default:
        raise UsageError(f"The method {settings.align.method} learns from whole sources, so it runs {whole}")
    if ranked:
        raise UsageError(f"Candidates are ranked {whole}")
    if settings.hide:
        raise UsageError(f"A hidden key is scored {whole}")
    if settings.text_model:
        raise UsageError(f"A text model runs {whole}")


def link_in_parts(
    held: HeldGraph,
    seeds: SourceLike | None,
    settings: Settings,
    parts: int | None = None,
    *,
    columns: Columns | None = None,
) -> PartedAlignment:
    """Align as the settings say, in as many parts as the engine's memory calls for, and at least `parts`."""
    engine = held.engine
    require_room(engine.memory)
    with step("Preparing records"):
        columns = columns or read_columns(held, settings)
        firsts = engine.collect(held.records.group_by("source").agg(nw.col("record").min()))["record"]
        outline = Outline(held.sources, held.keys, columns.terms, columns.table, tuple(firsts.sort()))
        described = describe(held, outline, columns.typed, partial(rule_keys, settings))
        told, keys = told_in_parts(held, seeds, settings, described.rule_keys)
    return align_in_parts(held, described, told, keys, align_records, settings.min_probability, parts)
