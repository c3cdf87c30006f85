"""`align`: which records are one thing."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kgweld.api.aligned import Aligned
from kgweld.engines.choosing import EngineLike, in_parts
from kgweld.errors import UsageError
from kgweld.formats import SourceLike
from kgweld.run.config.reading import gather_settings
from kgweld.run.folder.output import PathLike, check_output, replacing
from kgweld.run.pipeline import Clock
from kgweld.run.results.ranks import write_ranks
from kgweld.run.stages.entities import (
    identify,
    write_clusters,
)
from kgweld.run.stages.linking import Sources, link, read_graph, read_values


def align(
    sources: Sources | Iterator[SourceLike],
    output: PathLike | None = None,
    *,
    seeds: SourceLike | None = None,
    method: str | None = None,
    settings: Mapping[str, object] | None = None,
    ranks: PathLike | bool = False,
    config: PathLike | None = None,
    min_probability: float | None = None,
    hide: Sequence[str] | None = None,
    text_model: str | None = None,
    skip_bad_rows: bool | None = None,
    engine: EngineLike = "local",
    master: str | None = None,
    memory_limit: str | int | None = None,
    parts: int | None = None,
) -> Aligned:
    """Find the records that are one thing, across sources and within them.

    Args:
        sources: paths, `NAME=PATH`, Polars or pandas frames or rdflib graphs; or a dict of them by name.
        output: where to write the clusters as CSV. Without it nothing is written.
        seeds: pairs of records known to be the same.
        method: one of those that `methods` lists for `align`.
        settings: changes to the settings of a published method, by name.
        ranks: keep each record's best candidates in order, for `evaluate`. A path also writes them there.
        config: a kgweld.toml. The arguments below overrule it.
        min_probability: join records only when at least this sure; 0.5 unless set.
        hide: columns of a shared key, not to be used but to score the result against.
        text_model: a sentence encoder, by name or folder, whose evidence is added.
        skip_bad_rows: set malformed rows aside instead of stopping.
        engine: local, spark, or a SparkSession. On Spark, the output is a folder of files.
        master: Spark's master, unless there is a session already.
        memory_limit: work in parts, to stay under this much memory: "4GB", say.
        parts: work in this many parts, or more if memory needs it.
    """
    sources = list(sources) if isinstance(sources, Iterator) else sources
    chosen = gather_settings(
        config,
        method=method,
        settings=settings,
        min_probability=min_probability,
        hide=hide,
        text_model=text_model,
        skip_bad_rows=skip_bad_rows,
    )
    if in_parts(engine, master, memory_limit) or parts is not None:
        from kgweld.api.aligning_in_parts import align_in_parts

        running = engine, master, memory_limit
        return align_in_parts(sources, output, seeds, chosen, running, parts, ranked=bool(ranks))
    ranks_file = None if isinstance(ranks, bool) else Path(ranks)
    for file in filter(None, (output, ranks_file)):
        check_output(file, sources, seeds, config)
    if output and ranks_file and Path(output).resolve() == ranks_file.resolve():
        raise UsageError("The clusters and the ranks need a file each.")
    clock = Clock()
    with clock.stage("read"):
        graph = read_graph(sources, chosen)
    with clock.stage("values"):
        values = read_values(graph, chosen)
    with clock.stage("align"):
        alignment, hidden = link(graph, values, seeds, chosen, ranked=bool(ranks))
    check = hidden.score(graph, alignment) if hidden else None
    aligned = Aligned(
        graph, alignment, identify(graph, alignment), check, None if output is None else Path(output)
    )
    if ranks_file:
        with replacing(ranks_file) as path:
            write_ranks(aligned.ranks, path)
    if output is not None:
        with replacing(output) as path:
            write_clusters(aligned.clusters, path)
    return aligned
