"""The first half of every job: read, type the values, and find which records are one thing."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import polars as pl

from kgweld.alignment import Alignment, align_records
from kgweld.alignment.constraints.told import Told, stated_links
from kgweld.alignment.methods.method import Method
from kgweld.errors import InputError
from kgweld.evaluation import hidden_key
from kgweld.evaluation.hidden import HiddenKey
from kgweld.formats import SourceLike, locate_links, read_links, read_sources
from kgweld.formats.remarks import MOST_WARNINGS, Read, warn_of_reading
from kgweld.formats.sources import is_path, name_sources
from kgweld.graph import Graph, Kind
from kgweld.run.config.settings import MIN_PROBABILITY, Settings
from kgweld.run.config.vocabulary import Vocabulary, suggest
from kgweld.run.decisions.telling import decided_pairs, told
from kgweld.values import Values, type_values

Sources = Sequence[SourceLike] | Mapping[str, SourceLike]
_Read = TypeVar("_Read", bound=Read)

log = logging.getLogger("kgweld")


def source_places(sources: Sources) -> dict[str, Path]:
    """The file or folder of each source, by name. What is in memory goes by its name."""
    return {source.name: source.place for source in name_sources(sources)}


def folder_of(place: Path) -> Path:
    """Where a config gives the paths of a source's files from."""
    return place if place.is_dir() else place.parent


def read_graph(
    sources: Sources, settings: Settings, sample: int | None = None, *, headers: bool = False
) -> Graph:
    """Read the sources as the settings say."""
    read = partial(read_sources, sources, sample=sample, headers=headers)
    return read_as_set(read, source_places(sources), settings)


def read_as_set(read: Callable[..., _Read], places: Mapping[str, Path], settings: Settings) -> _Read:
    """`read` takes the options of `read_sources`. Settings for what was not read are refused."""
    for name in sorted(settings.source_names() - set(places)):
        raise InputError(
            f'there is no source "{name}" in this job.', file=settings.file, remedy=suggest(name, places)
        )
    by_path = {
        str(folder_of(places[source]) / name): options for (source, name), options in settings.files.items()
    }
    options = {**settings.reading, **by_path}
    graph = read(options, base_iri=settings.base_iri, skip_bad_rows=settings.skip_bad_rows)
    paths = [str(Path(file.path)) for source in graph.sources for file in source.files]
    found = {each for path in paths for each in (path, path.rpartition("#")[0])}
    for path in sorted(set(by_path) - found):
        raise InputError(
            f"there are settings for {path}, which was not read.",
            file=settings.file,
            remedy=suggest(path, sorted(found - {""})),
        )
    warn_of_reading(graph)
    return graph


def read_values(graph: Graph, settings: Settings) -> Values:
    """Type the values as the settings say."""
    overrides = {}
    if settings.columns:
        literals = graph.statements.filter(
            (graph.terms["kind"] == Kind.LITERAL).gather(graph.statements["object"])
        )
        vocabulary = Vocabulary(graph, literals.select("source", "predicate").unique())
        overrides = {
            vocabulary.require(*name, settings.file): options for name, options in settings.columns.items()
        }
    values = type_values(graph, overrides)
    _warn(ambiguities(graph, values))
    return values


def ambiguities(graph: Graph, values: Values) -> list[str]:
    """A sentence for each column that can be read in two ways."""
    doubtful = values.columns.drop_nulls("ambiguity").select("source", "property", "ambiguity")
    names = Vocabulary(graph, doubtful.drop("ambiguity"))
    return [
        f'{names.sources[source]}, column "{names.names[source, term]}": {sentence}'
        for source, term, sentence in doubtful.iter_rows()
    ]


def link(
    graph: Graph,
    values: Values,
    seeds: SourceLike | None,
    settings: Settings,
    *,
    ontology: bool = False,
    ranked: bool = False,
) -> tuple[Alignment, HiddenKey | None]:
    """Align as the settings say. Also gives the key that they hide, to score the result against."""
    hidden = hidden_key(graph, values, settings.hide) if settings.hide else None
    alignment = link_records(
        graph,
        values,
        seeds=seeds,
        said=told(graph, values, settings),
        hide=hidden.properties if hidden else (),
        min_probability=settings.min_probability,
        text_model=settings.text_model,
        ontology=ontology,
        method=settings.align.create(),
        ranked=ranked,
    )
    return alignment, hidden


def link_records(
    graph: Graph,
    values: Values,
    *,
    seeds: SourceLike | None = None,
    said: Told | None = None,
    hide: Collection[int] = (),
    min_probability: float = MIN_PROBABILITY,
    text_model: str | None = None,
    ontology: bool = False,
    method: Method | None = None,
    ranked: bool = False,
) -> Alignment:
    """Align the records, given known pairs, what the user `said`, and the keys of an `ontology`."""
    known, encoder = _located(graph, seeds), None
    if text_model:
        from kgweld.text import load_encoder

        encoder = load_encoder(text_model)
    align = partial(
        align_records,
        graph,
        values,
        told=said,
        hide=hide,
        min_probability=min_probability,
        encoder=encoder,
        method=method,
        ranked=ranked,
    )
    if ontology:
        from kgweld.run.ontology.keys import aligned_with_keys
        from kgweld.run.ontology.parting import with_axioms_whole

        alignment = aligned_with_keys(graph, values, known, hide, lambda pairs: align(seeds=pairs))
        alignment = with_axioms_whole(graph, alignment, min_probability)
    else:
        alignment = align(seeds=known)
    # A published method may miss whole kinds of pair, and then nothing shows how many there are.
    return replace(alignment, recall=None) if method else alignment


def links_and_bans(
    graph: Graph, seeds: SourceLike | None, settings: Settings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """What IRIs, statements, seeds and decisions, but not rules, say of records: `left`, `right`, `basis`."""
    stated = stated_links(
        graph, _located(graph, seeds), decided_pairs(graph, settings.decisions), copies=False
    )
    return stated.links, stated.bans.pairs


def _located(graph: Graph, seeds: SourceLike | None) -> pl.DataFrame | None:
    if seeds is None:
        return None
    return locate_links(graph, read_links(seeds), str(seeds) if is_path(seeds) else "seeds")


def _warn(messages: Sequence[str]) -> None:
    for message in messages[:MOST_WARNINGS]:
        log.warning(message)
    if len(messages) > MOST_WARNINGS:
        log.warning("and %d more like these.", len(messages) - MOST_WARNINGS)
