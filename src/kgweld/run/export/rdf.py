"""A run's triples, made ready for the formats that name namespaces and group by subject."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from kgweld.formats.mappings.sssom import NAMESPACE, free_prefix
from kgweld.formats.rdf.ntriples import PLAIN_IRI
from kgweld.formats.writers.pieces import starts, unbroken
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SKOS, XSD
from kgweld.run.export.finished import IS_IDENTITY, Finished

MOST_PREFIXES = 50
BATCH = 200_000


def prefixes_of(run: Finished) -> dict[str, str]:
    """The standard ones, the run's own, and the namespaces of its properties under their source's name."""
    prefixes = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "skos": SKOS}
    prefixes |= {kind: f"{run.base}{kind}/" for kind in ("entity", "property", "class")}
    used = run["facts"].group_by("property", "source").len().collect(engine="streaming")
    used = used.group_by("source", space=pl.col("property").str.extract(NAMESPACE)).agg(pl.sum("len"))
    used = used.filter(("<" + pl.col("space") + ">").str.contains(f"^{PLAIN_IRI}$"))
    for source, space, _ in used.sort("len", "space", "source", descending=[True, False, False]).rows():
        if space not in prefixes.values() and len(prefixes) < MOST_PREFIXES:
            prefixes[free_prefix(source, set(prefixes))] = space
    return prefixes


def by_subject(run: Finished, graph: str) -> Iterator[pl.DataFrame]:
    """The triples, with each owl:sameAs moved up from the end of the file to its subject's other facts."""
    links = run.identities(graph).sort("s", maintain_order=True).rechunk()
    waiting = np.ones(links.height, dtype=bool)
    for batch in unbroken((batch.filter(~IS_IDENTITY) for batch in run.triples(graph)), "s"):
        batch = batch.with_columns(block=pl.col("s").rle_id())
        firsts = batch.filter(starts("block")).unique("s", keep="first", maintain_order=True)
        start, stop = (links["s"].search_sorted(firsts["s"], side) for side in ("left", "right"))
        own = firsts.select("block", link=pl.int_ranges(start, stop)).explode("link").drop_nulls()
        own = own.filter(waiting[own["link"].to_numpy()])
        waiting[own["link"].to_numpy()] = False
        both = pl.concat([batch, links.gather(own["link"]).with_columns(own["block"])])
        yield both.sort("block", maintain_order=True).drop("block")
    yield from unbroken(links.filter(waiting).iter_slices(BATCH), "s")
