"""`reason`: what follows from the sources, and what contradicts in them."""

import logging
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, Literal, cast, overload

from kgweld.api.reasoner import Reasoner, check_outputs, contradictions_path
from kgweld.engines.choosing import EngineLike, in_parts
from kgweld.errors import UsageError, require_among
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.reasoning import PROFILES, Proof
from kgweld.reasoning.facts.intake import Triples
from kgweld.report.wording import counted
from kgweld.run.folder.output import PathLike

if TYPE_CHECKING:
    from kgweld.api.constraints import Constrained
    from kgweld.api.reasoning_in_parts import ReasonedInParts

__all__ = ["Proof", "Reasoner", "reason"]

_log = logging.getLogger("kgweld")
_CALCULI = ("allen", "rcc8")


@overload
def reason(
    sources: Triples,
    output: PathLike | None = None,
    *,
    profile: Literal["allen", "rcc8"],
    inferred_only: bool = ...,
) -> "Constrained": ...


@overload
def reason(
    sources: Triples,
    output: PathLike | None = None,
    *,
    profile: Literal["owl-rl", "rdfs", "none"] = ...,
    rules: PathLike | None = ...,
    inferred_only: bool = ...,
    axioms: bool = ...,
    skip_rules: Collection[str] = ...,
    limit: int | None = ...,
    base_iri: str = ...,
    skip_bad_rows: bool = ...,
) -> Reasoner: ...


@overload
def reason(
    sources: Triples, output: PathLike | None = None, *, profile: str, **options: Any
) -> "Reasoner | ReasonedInParts | Constrained": ...


def reason(  # type: ignore[misc]
    sources: Triples,
    output: PathLike | None = None,
    *,
    profile: str = "owl-rl",
    rules: PathLike | None = None,
    inferred_only: bool = False,
    axioms: bool = False,
    skip_rules: Collection[str] = (),
    limit: int | None = None,
    base_iri: str = DEFAULT_BASE,
    skip_bad_rows: bool = False,
    engine: EngineLike = "local",
    master: str | None = None,
    memory_limit: str | int | None = None,
) -> "Reasoner | ReasonedInParts | Constrained":
    """Find all that follows from the sources, and what contradicts in them.

    Args:
        sources: paths, `NAME=PATH`, frames or rdflib graphs; or triples as a `Reasoner` takes them.
        output: where to write the closure as N-Triples. Without it nothing is written.
        profile: `owl-rl`, `rdfs`, or `none` for `rules` alone; `allen` or `rcc8` for time or space.
        rules: a file of Datalog rules, applied together with the profile's.
        inferred_only: leave the asserted triples out of the output.
        axioms: also infer what is true of anything, such as that each class is its own subclass.
        skip_rules: names of the profile's rules that are not to be applied.
        limit: the most facts that there may be; by default 20 million, or 20 for each triple if that is more.
        base_iri: the start of the IRIs that are made for the rows and columns of tables.
        skip_bad_rows: set malformed rows aside instead of stopping.
        engine: local, spark, or a SparkSession. On Spark, the output is a folder of files.
        master: Spark's master, unless there is a session already.
        memory_limit: work in parts, to stay under this much memory: "4GB", say.
    """
    require_among(profile, [*PROFILES, *_CALCULI], "profile")
    is_in_parts = in_parts(engine, master, memory_limit)
    sources = list(sources) if isinstance(sources, Iterator) else sources
    if profile in _CALCULI:
        from kgweld.api.constraints import reason_on_constraints

        if rules or axioms or skip_rules or limit or skip_bad_rows:
            raise UsageError(f"The profile {profile} takes no rules, axioms or limit, and skips nothing.")
        if is_in_parts:
            raise UsageError(f"The profile {profile} runs only whole, on the local engine.")
        return reason_on_constraints(
            cast(Any, sources), output, calculus=profile, inferred_only=inferred_only
        )
    options: dict[str, Any] = {"profile": profile, "rules": rules, "axioms": axioms, "skip_rules": skip_rules}
    options |= {"limit": limit, "base_iri": base_iri, "skip_bad_rows": skip_bad_rows}
    if is_in_parts:
        from kgweld.api.reasoning_in_parts import reason_in_parts

        running = engine, master, memory_limit
        found = reason_in_parts(sources, output, running, inferred_only=inferred_only, **options)
        _warn(found.contradiction_count, found, found.proofs_file)
        return found
    if output is not None:
        check_outputs(output, sources, rules)
    reasoner = Reasoner(sources, **options)
    if output is not None:
        reasoner.write(output, inferred_only=inferred_only)
    _warn(len(reasoner.closure.contradictions), reasoner, contradictions_path(output) if output else None)
    return reasoner


def _warn(count: int, found: "Reasoner | ReasonedInParts", proofs: PathLike | None) -> None:
    if count:
        place, first = f"; see {proofs}" if proofs else "", found.contradictions["problem"][0]
        _log.warning(f"{counted(count, 'contradiction')}{place}. The first: {first}.")
