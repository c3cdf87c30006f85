"""Mappings as SSSOM TSV."""

import hashlib
import io
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import count, takewhile

import polars as pl

from kgweld.formats.files import File
from kgweld.formats.mappings.cells import Cell, read_confidence
from kgweld.formats.options import ReadOptions
from kgweld.graph.vocabulary import OWL, RDF, RDFS, SKOS

_BUILT_IN = {
    "owl": OWL,
    "rdf": RDF,
    "rdfs": RDFS,
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": SKOS,
    "sssom": "https://w3id.org/sssom/",
}
# Relation -> its SSSOM predicates. The first is the one that is written.
_PREDICATES = {
    "=": ("skos:exactMatch", "owl:sameAs", "owl:equivalentClass", "owl:equivalentProperty"),
    "<": ("skos:broadMatch", "rdfs:subClassOf", "rdfs:subPropertyOf"),
    ">": ("skos:narrowMatch",),
    "%": ("owl:disjointWith",),
    "!=": ("owl:differentFrom",),
    "inverse": ("owl:inverseOf",),
}
_JUSTIFICATIONS = {
    "values": "semapv:InstanceBasedMatching",
    "instances": "semapv:InstanceBasedMatching",
    "names": "semapv:LexicalMatching",
    "structure": "semapv:CompositeMatching",
    "meaning": "semapv:SemanticSimilarityThresholdMatching",
    "background": "semapv:BackgroundKnowledgeBasedMatching",
    "logic": "semapv:LogicalReasoning",
    "given": "semapv:ManualMappingCuration",
}
_SIDES = ("left", "right")
# All up to the last /, # or : that has something after it.
NAMESPACE = r"^(.*[/#:])[^/#:]"
# Where nearly every IRI would have a namespace of its own, shorter ones serve.
_SITE, _SCHEME = r"^([^:]*:(?://[^/]*/)?).", r"^([^:]*:(?://)?)"
MOST_PREFIXES = 200


def as_sssom(mappings: pl.DataFrame, base_iri: str) -> str:
    import yaml

    for pattern in NAMESPACE, _SITE, _SCHEME:
        found = mappings.select(pl.col(_SIDES).str.extract(pattern).fill_null(""))
        used = pl.concat(mappings.select(space=found[side], source=f"{side}_source") for side in _SIDES)
        used = used.unique("space", keep="first", maintain_order=True)
        if used.height <= MOST_PREFIXES:
            break
    spaces = {side: pl.lit(found[side]) for side in _SIDES}
    prefixes = {space: prefix for prefix, space in _BUILT_IN.items()}
    for space, source in used.rows():
        if space not in prefixes:
            prefixes[space] = free_prefix(source, set(prefixes.values()))
    ids = {
        side: space.replace_strict(prefixes) + ":" + pl.col(side).str.strip_prefix(space)
        for side, space in spaces.items()
    }
    scale = pl.col("scale").round_sig_figs(12).cast(pl.String).str.strip_suffix(".0")
    body = mappings.select(
        subject_id=ids["left"],
        subject_label=_label("left_label"),
        predicate_id=pl.col("relation").replace_strict({key: all_[0] for key, all_ in _PREDICATES.items()}),
        object_id=ids["right"],
        object_label=_label("right_label"),
        mapping_justification=pl.col("basis").replace_strict(_JUSTIFICATIONS),
        confidence="confidence",
        other=pl.when(pl.col("scale") != 1).then("scale=" + scale),
        comment=_label("reason"),
    ).write_csv(separator="\t")
    digest = hashlib.sha256(body.encode()).hexdigest()[:16]
    metadata = {
        "curie_map": {prefix: space for space, prefix in prefixes.items()},
        "license": _BUILT_IN["sssom"] + "license/unspecified",
        "mapping_set_id": f"{base_iri.rstrip('/')}/mappings/{digest}",
        "mapping_tool": "kgweld",
    }
    header = yaml.safe_dump(metadata, allow_unicode=True, width=1 << 20).rstrip("\n").split("\n")
    return "".join(f"#{line}\n" for line in header) + body


def free_prefix(source: str, taken: set[str]) -> str:
    """A namespace is named after the source that it was first seen in."""
    stem = re.sub(r"^(?![a-z])", "source_", re.sub(r"[^a-z0-9]+", "_", source.lower()))
    names = (stem if attempt == 1 else f"{stem}_{attempt}" for attempt in count(1))
    return next(name for name in names if name not in taken)


def _label(column: str) -> pl.Expr:
    """On one line, and never a formula: people review these files in spreadsheets."""
    line = pl.col(column).str.replace_all(r"[\s\x1c-\x1f]+", " ").str.strip_chars()
    return line.str.replace(r"^([=+\-@])", "'$1")


def read_sssom(text: str, file: File) -> Iterable[Cell]:
    from kgweld.formats import LINE, read_table

    prefixes = _curie_map(text, file) | _BUILT_IN
    lines = io.StringIO(text, newline=None)
    header = next((n for n, line in enumerate(lines, 1) if "subject_id" in line and line[0] != "#"), None)
    if header is None:
        raise file.error("is neither SSSOM nor Alignment API.", "SSSOM has a header row with subject_id.")
    if not lines.read().strip():
        return
    table = read_table(file.path, ReadOptions(format="csv", header=header))
    for column in ("subject_id", "predicate_id", "object_id"):
        if column not in table.columns:
            raise file.error(f"there is no column {column}.", "SSSOM requires it.", header)

    def expand(curie: str | None, line: int) -> str:
        prefix, colon, rest = (curie or "").strip().partition(":")
        if colon and prefix in prefixes:
            return prefixes[prefix] + rest
        if rest.startswith("//") or (colon and prefix == "urn"):
            return f"{prefix}:{rest}"
        raise file.error(f'"{curie or ""}" has no known prefix.', "Add it to the header's curie_map.", line)

    relations = {expand(curie, 0): relation for relation, curies in _PREDICATES.items() for curie in curies}
    for row in table.iter_rows(named=True):
        line = row[LINE]
        if "sssom:NoTermFound" in (row["subject_id"], row["object_id"]):
            continue
        relation = relations.get(expand(row["predicate_id"], line), row["predicate_id"])
        if row.get("predicate_modifier"):
            relation = "!=" if relation == "=" else f"not {relation}"
        confidence = read_confidence(row.get("confidence"), file, line)
        ends = expand(row["subject_id"], line), expand(row["object_id"], line)
        yield *ends, relation, confidence, line, _scale(row.get("other") or "", file, line)


def _scale(other: str, file: File, line: int) -> float | None:
    if not (found := re.search(r"(?:^|\|)\s*scale=([^|]*)", other)):
        return None
    with suppress(ValueError):
        if (scale := float(found[1])) and math.isfinite(scale):
            return scale
    raise file.error(f'the scale "{found[1]}" cannot be used.', "Give a number other than 0.", line)


def _curie_map(text: str, file: File) -> dict[str, str]:
    import yaml

    # A spreadsheet pads these lines with separators, and may quote them.
    padded = (line.rstrip("\t;,\n") for line in io.StringIO(text, newline=None) if line.strip())
    lines = (line[1:-1].replace('""', '"') if line.startswith('"#') else line for line in padded)
    header = "\n".join(line[1:] for line in takewhile(lambda line: line.startswith("#"), lines))
    try:
        metadata = yaml.load(header, yaml.BaseLoader)  # Reads only strings: the prefix `no` is no boolean.
    except (yaml.YAMLError, RecursionError) as error:
        raise file.error(
            f"the header is not YAML: {getattr(error, 'problem', error)}.",
            "Correct the lines that start with #.",
        ) from None
    found = metadata.get("curie_map") if isinstance(metadata, dict) else None
    # Anything but text could be an alias bomb.
    spaces = found.items() if isinstance(found, dict) else ()
    return {prefix: space for prefix, space in spaces if isinstance(space, str)}
