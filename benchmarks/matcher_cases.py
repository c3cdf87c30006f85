"""The pairs of sources, with their reference alignments, on which the published matchers are measured."""

import csv
import hashlib
import lzma
import re
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pyoxigraph

from kgweld.formats.mappings.files import read_mappings
from kgweld.graph.vocabulary import DEFAULT_BASE, LABEL, RDF, TYPE

LANGUAGES = ("cn", "de", "fr")


@dataclass(frozen=True)
class Task:
    a: Path
    b: Path
    reference: Path
    corpus: Path | None = None


def anatomy(data: Path, scratch: Path) -> Iterator[Task]:
    case = data / "ontology" / "anatomy"
    yield Task(case / "mouse.owl.xz", case / "human.owl.xz", case / "reference.rdf")


def conference(data: Path, scratch: Path) -> Iterator[Task]:
    case = data / "ontology" / "conference"
    for reference in sorted((case / "reference").glob("*.rdf")):
        yield Task(*(case / f"{name}.owl" for name in reference.stem.split("-")), reference)


def subsumption(data: Path, scratch: Path) -> Iterator[Task]:
    for reference in sorted(unpacked(data, "subsumption", scratch).rglob("*SUB.rdf")):
        yield Task(*sorted(set(reference.parent.iterdir()) - {reference}), reference)


def multifarm(data: Path, scratch: Path) -> Iterator[Task]:
    """Different ontologies, the second in English. The corpus is the other three's labels, translated."""
    case = unpacked(data, "multifarm", scratch)
    for language in LANGUAGES:
        references = sorted(case.glob(f"ref/*{language}*/*.rdf"))
        english = [path for path in references if "en" in path.parent.name.split("-")]
        names = {path: path.stem.split("-") for path in english}
        lines = {a: translations(case, path) for path, (a, b, *_) in names.items() if a == b}
        for reference, (a, b, first, second) in names.items():
            if a != b and first == language:
                corpus = scratch / f"{reference.stem}.tsv"
                corpus.write_text("".join(lines[name] for name in lines if name not in (a, b)), "utf-8")
                yield Task(ontology(case, a, first), ontology(case, b, second), reference, corpus)


def tables(data: Path, scratch: Path) -> Iterator[Task]:
    """Tables with the same headers, which the second loses. Their first columns are unrelated keys."""
    music, papers = (data / "align" / case / "sources" for case in ("musicbrainz", "dblp-acm"))
    pairs = [(music / f"source{n}.csv", music / f"source{n + 1}.csv") for n in (1, 3)]
    for a, b in [*pairs, (papers / "acm.csv", papers / "dblp.csv")]:
        header, rows = b.read_bytes().split(b"\n", 1)
        columns = next(csv.reader([header.decode()]))
        hidden = scratch / b.name
        hidden.write_bytes(",".join(map(opaque, columns)).encode() + b"\n" + rows)
        ours, theirs = (f"{DEFAULT_BASE}/{path.stem}/column/" for path in (a, b))
        gold = ((ours + column, theirs + opaque(column)) for column in columns[1:])
        yield Task(a, hidden, write_reference(gold, scratch / f"{b.stem}.rdf"))


def typed_graphs(data: Path, scratch: Path) -> Iterator[Task]:
    yield renamed(data / "align" / "spimbench" / "sources", "original", "altered", scratch)


def bilingual_graphs(data: Path, scratch: Path) -> Iterator[Task]:
    yield renamed(data / "align" / "dbp5l" / "sources", "el", "ja", scratch)


def renamed(folder: Path, a: str, b: str, scratch: Path) -> Task:
    """Two graphs with one vocabulary, for which the second gets meaningless names."""
    ours, theirs = (lzma.decompress((folder / f"{name}.nt.xz").read_bytes()).decode() for name in (a, b))
    names = {iri: f"http://{b}.example/{opaque(iri)}" for iri in vocabulary(theirs)}
    hidden = scratch / f"{b}.nt"
    hidden.write_text(re.sub(r"<([^<> ]+)>", lambda m: f"<{names.get(m[1], m[1])}>", theirs), "utf-8")
    gold = ((iri, names[iri]) for iri in sorted(vocabulary(ours) & names.keys()))
    return Task(folder / f"{a}.nt.xz", hidden, write_reference(gold, scratch / f"{b}.rdf"))


def vocabulary(ntriples: str) -> set[str]:
    statements = re.findall(r"^\S+ <([^>]+)> <?([^> ]*)", ntriples, re.MULTILINE)
    return {value if predicate == TYPE else predicate for predicate, value in statements} - {LABEL}


def opaque(name: str) -> str:
    return f"P{int(hashlib.sha256(name.encode()).hexdigest()[:10], 16)}"


def unpacked(data: Path, name: str, scratch: Path) -> Path:
    with tarfile.open(data / "ontology" / f"{name}.tar.xz") as archive:
        archive.extractall(scratch, filter="data")
    return scratch / name


def ontology(case: Path, name: str, language: str) -> Path:
    return case / "ont" / language / f"{name}-{language}.owl"


def translations(case: Path, reference: Path) -> str:
    """A line for each label of one ontology, with its translation after a tab."""
    name, _, *languages = reference.stem.split("-")
    labels = {
        quad.subject.value: " ".join(quad.object.value.split())
        for language in languages
        for quad in pyoxigraph.parse(path=ontology(case, name, language), format=pyoxigraph.RdfFormat.RDF_XML)
        if quad.predicate.value == LABEL
    }
    pairs = read_mappings(reference)["left", "right"].rows()
    return "".join(f"{labels[a]}\t{labels[b]}\n" for a, b in pairs if a in labels and b in labels)


def write_reference(pairs: Iterable[tuple[str, str]], path: Path) -> Path:
    cells = "".join(
        f"<Cell><entity1 rdf:resource={quoteattr(a)}/><entity2 rdf:resource={quoteattr(b)}/>"
        "<relation>=</relation></Cell>\n"
        for a, b in pairs
    )
    space = "http://knowledgeweb.semanticweb.org/heterogeneity/alignment#"
    path.write_text(f'<Alignment xmlns="{space}" xmlns:rdf="{RDF}">\n{cells}</Alignment>\n', "utf-8")
    return path
