"""What methods need, checked before any of them starts."""

from collections.abc import Callable

import polars as pl

from kgweld.errors import InputError, UsageError
from kgweld.schema.elements import PROPERTY
from kgweld.schema.methods.anchors import with_namesakes
from kgweld.schema.methods.catalogue import CATALOGUE
from kgweld.schema.methods.corpus import paired_passages
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.plans import Plan, matchers_in

_ALIGNMENT = "Give one with --seeds, or put another method before it in a sequence."
_OTHER = "Choose another method: `kgweld methods` lists them."

# What must be in both sources -> the elements that have it, what it is, and the remedy.
_IN_BOTH: dict[str, tuple[Callable[[Job], pl.DataFrame], str, str]] = {
    "names": (lambda job: job.names, "terms with names", "Try --method instances, which compares values."),
    "properties": (
        lambda job: job.matchable(job.terms.filter(kind=PROPERTY)),
        "properties or columns",
        _OTHER,
    ),
    "links": (lambda job: job.links, "subclass links, restrictions, domains or ranges", _OTHER),
    "hierarchy": (lambda job: job.parents, "a hierarchy of classes or properties", _OTHER),
}


def check_needs(plan: Plan, job: Job, given: pl.DataFrame) -> None:
    for matcher, fed in matchers_in(plan):
        for need in CATALOGUE[matcher.name].needs:
            _check(f"The method {matcher.name} needs", need, job, given, fed or not given.is_empty())


def _check(needs: str, need: str, job: Job, given: pl.DataFrame, aligned: bool) -> None:
    if need in _IN_BOTH:
        elements, what, remedy = _IN_BOTH[need]
        if lacking := _lacking(job, elements(job)):
            raise InputError(f"{needs} {what}, and {lacking} has none.", remedy=remedy)
    elif need == "wordnet" and job.wordnet is None:
        raise UsageError(f"{needs} WordNet. Give its folder with --wordnet, such as /usr/share/wordnet.")
    elif need == "alignment" and not aligned:
        raise UsageError(f"{needs} an alignment of the two sources' terms. {_ALIGNMENT}")
    elif need == "anchors" and not aligned and with_namesakes(job, given).is_empty():
        raise InputError(f"{needs} an alignment to start from, as no two names are equal.", remedy=_ALIGNMENT)
    elif need == "instances" and not job.extents.exist:
        raise InputError(f"{needs} instances, and not both sources have some.", remedy=_OTHER)
    elif need == "shared ground" and not aligned and not job.extents.exist:
        raise InputError(f"{needs} instances in both sources, or an alignment of classes.", remedy=_ALIGNMENT)
    elif need == "bilingual corpus" and (job.corpus is None or paired_passages(job.corpus).is_empty()):
        raise UsageError(
            f"{needs} a bilingual corpus. Give --corpus a text file in which each line has a passage in "
            "one language, a tab, and a passage on the same subject in the other."
        )
    elif need == "definitions" and not job.has_resources and (lacking := _lacking(job, job.definitions)):
        raise InputError(
            f"{needs} definitions, and {lacking} has none.",
            remedy="Give some from outside with --wordnet, --background or --corpus.",
        )


def _lacking(job: Job, elements: pl.DataFrame) -> str | None:
    """The name of a source that has none of these."""
    having = job.terms["source"].gather(elements["element"]).unique()
    sources = job.ontologies.graph.sources
    return next((source.name for number, source in enumerate(sources) if number not in having), None)
