"""`match`: which classes, properties and columns of two sources mean the same."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kgweld.formats.writers.notebook import Shown

if TYPE_CHECKING:
    import polars as pl

    from kgweld.formats import SourceLike
    from kgweld.run.folder.output import PathLike
    from kgweld.schema.methods.plans import Plan

_OTHER_RELATIONS = {"subsumptions": ["<", ">"], "disjoint pairs": ["%"]}


@dataclass(frozen=True)
class Matching(Shown):
    """The mappings between two sources. `left` is always of the first.

    mappings: `left_source`, `left` (an IRI), `left_label`, the same for `right`, then `kind`, `relation`
        (`=`, `<` where left is a kind of right, `>`, or `%` where they are disjoint),
        `inverse`, `scale` (right's numbers times this are left's), `confidence`, `basis` and `reason`.
    matched_entities: how many things both sources describe; None where they hold no records to align.
    shared_terms: how many declared terms have one IRI in both sources, and so need no mapping.
    """

    _shown = ("mappings",)

    mappings: pl.DataFrame
    matched_entities: int | None
    shared_terms: int = 0

    def summary(self) -> str:
        """What the command prints."""
        same, relations = self.mappings.filter(relation="="), self.mappings["relation"]
        classes = len(same.filter(kind="class"))
        properties = len(same) - classes
        counts = f"Mappings found: {properties:,} of properties or columns, {classes:,} of classes."
        for name, signs in _OTHER_RELATIONS.items():
            if count := relations.is_in(signs).sum():
                counts += f" {name.capitalize()}: {count:,}."
        if self.shared_terms:
            counts += f" Terms with one IRI in both, which need no mapping: {self.shared_terms:,}."
        if self.matched_entities is None:
            return counts
        if self.matched_entities == 0:
            return f"{counts} No records matched, so only names were compared."
        return f"{counts} Entities in both sources, whose values were compared: {self.matched_entities:,}."


def match(
    a: SourceLike,
    b: SourceLike,
    output: PathLike | None = None,
    *,
    seeds: SourceLike | None = None,
    method: Plan | str | None = None,
    threshold: float | None = None,
    config: PathLike | None = None,
    wordnet: PathLike | None = None,
    background: SourceLike | Sequence[SourceLike] | None = None,
    text_model: str | None = None,
    corpus: PathLike | Sequence[PathLike] | None = None,
) -> Matching:
    """Match two tables, graphs or ontologies, and write the mappings to `output` if it is given.

    `output` ends in `.sssom.tsv` for SSSOM or `.rdf` for the Alignment API. `seeds` are known pairs: of
    records, of terms, or of both. `method` is a name or a composition, and `threshold` the confidence that a
    mapping needs. `wordnet` (a folder), `background` (other ontologies), `text_model` and `corpus` (text
    files, for the methods that read text) bring outside knowledge.
    """
    from kgweld.api.composing import choose_method, refuse_unread, run_method
    from kgweld.api.match_job import MatchJob
    from kgweld.formats.mappings.files import mapping_format, write_mappings
    from kgweld.run.config.reading import gather_settings
    from kgweld.run.folder.output import check_output, replacing

    settings = gather_settings(config, text_model=text_model)
    plan = choose_method(method, settings, threshold)
    refuse_unread(plan, wordnet=wordnet, background=_listed(background), corpus=corpus, text_model=text_model)
    if output is not None:
        mapping_format(output)
        check_output(output, a, b, seeds, config, *_listed(background), *_listed(corpus))
    job = MatchJob(a, b, seeds, settings, wordnet, _listed(background))
    if plan is None:
        mappings = job.default()
    else:
        mappings = run_method(
            plan,
            job.graph,
            job.elements,
            alignment=None if job.seeds.terms.is_empty() else job.seeds.terms,
            values=lambda: job.values,
            clusters=lambda: job.clusters,
            default=job.default,
            wordnet=job.wordnet,
            corpus=corpus,
            background=job.background,
        )
    matching = Matching(job.table(mappings), job.matched_entities, job.shared_terms)
    if output is not None:
        with replacing(output) as path:
            write_mappings(matching.mappings, path, base_iri=settings.base_iri)
    return matching


def _listed(given: SourceLike | Sequence[SourceLike] | None) -> list[SourceLike]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
