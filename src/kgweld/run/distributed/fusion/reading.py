"""Reading a job's sources on an engine, as the settings say."""

from functools import partial
from pathlib import Path

from kgweld.engines import PartEngine
from kgweld.engines.held import HeldGraph
from kgweld.run.config.job import has_remote
from kgweld.run.config.settings import Settings
from kgweld.run.distributed.listing import list_sources
from kgweld.run.distributed.reading import read_held
from kgweld.run.stages.linking import Sources, read_as_set, source_places
from kgweld.scratch import scratch_folder


def read_in_parts(
    engine: PartEngine, sources: Sources, settings: Settings
) -> tuple[HeldGraph, dict[str, Path]]:
    """Also gives the file or folder of each source, by name."""
    places = _remote_places(engine, sources, settings) if has_remote(sources) else source_places(sources)
    return read_as_set(partial(read_held, engine, sources), places, settings), places


def _remote_places(engine: PartEngine, sources: Sources, settings: Settings) -> dict[str, Path]:
    with scratch_folder() as copies:
        listed = list_sources(
            engine, sources, settings.reading, copies, base_iri=settings.base_iri, skip_bad_rows=True
        )
    return {source.reader.source.name: Path(source.place) for source in listed}
