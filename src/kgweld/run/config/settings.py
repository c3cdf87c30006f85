"""Everything that a user can say about a job. What is not said is inferred."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from kgweld.conflicts import Policy
from kgweld.errors import UsageError
from kgweld.formats import ReadOptions
from kgweld.graph.vocabulary import DEFAULT_BASE
from kgweld.run.config.aligners import Aligning
from kgweld.run.config.weighing import Weighing
from kgweld.run.decisions.model import Decisions
from kgweld.run.decisions.rules import AlwaysMerge, NeverMerge
from kgweld.run.documents.options import TextOptions
from kgweld.run.gates.limits import Gates
from kgweld.schema import FixedGroup
from kgweld.values import ValueOptions

MIN_PROBABILITY = 0.5
# The tables of the config that each fill the field of the same name.
SECTIONS: dict[str, type] = {"align": Aligning, "conflicts": Weighing, "gates": Gates, "text": TextOptions}
# And the arrays of tables that do.
ARRAYS: dict[str, type] = {"never_merge": NeverMerge, "always_merge": AlwaysMerge}


@dataclass(frozen=True)
class Settings:
    """What kgweld.toml holds.

    file: where these were read from, for messages.
    rules, target_schema: paths.
    reading: by source name.
    files: by source name and the file's path within its folder, or `book.xlsx#Sheet`.
    columns: by source name and column.
    texts: how the sources that are text are read, once they have been set aside from the others.
    as_of: by source name, the date of its values or the column that dates each record.
    policies: by the name or IRI of a fused property.
    match: the table `[match]` as it was written, for `kgweld match` to check.
    decisions: not from the config, but from the log in the run folder.
    """

    file: str | None = None
    base_iri: str = DEFAULT_BASE
    skip_bad_rows: bool = False
    min_probability: float = MIN_PROBABILITY
    hide: tuple[str, ...] = ()
    text_model: str | None = None
    infer: bool = False
    rules: str | None = None
    target_schema: str | None = None
    reading: Mapping[str, ReadOptions] = field(default_factory=dict)
    texts: Mapping[str, ReadOptions] = field(default_factory=dict)
    files: Mapping[tuple[str, str], ReadOptions] = field(default_factory=dict)
    columns: Mapping[tuple[str, str], ValueOptions] = field(default_factory=dict)
    as_of: Mapping[str, datetime.date | str] = field(default_factory=dict)
    mappings: tuple[FixedGroup, ...] = ()
    policies: Mapping[str, Policy] = field(default_factory=dict)
    match: Mapping[str, Any] = field(default_factory=dict)
    align: Aligning = field(default_factory=Aligning)
    conflicts: Weighing = field(default_factory=Weighing)
    gates: Gates = field(default_factory=Gates)
    text: TextOptions = field(default_factory=TextOptions)
    never_merge: tuple[NeverMerge, ...] = ()
    always_merge: tuple[AlwaysMerge, ...] = ()
    decisions: Decisions = field(default_factory=Decisions)

    def __post_init__(self) -> None:
        if not 0 < self.min_probability <= 1:
            raise UsageError(f"min_probability must be above 0 and at most 1, not {self.min_probability}.")
        if self.text_model and not self.align.is_default:
            raise UsageError(f"A text model serves the default method only, not {self.align.method}.")

    def overridden(self, **given: Any) -> "Settings":
        """These settings with others laid over them. None means "not given"."""
        return replace(self, **{name: value for name, value in given.items() if value is not None})

    def source_names(self) -> set[str]:
        """Every source that the settings speak of."""
        mapped = (member.source for group in self.mappings for member in group.members)
        return {*self.reading, *mapped}
