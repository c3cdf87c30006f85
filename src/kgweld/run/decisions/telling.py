"""Decisions about records, and the config's rules, as the aligner takes them.

A decision about a record that the graph lacks is passed over. What follows through that record still holds.
"""

import logging
from collections.abc import Collection, Sequence

import polars as pl

from kgweld.alignment.constraints.told import Told
from kgweld.errors import InputError
from kgweld.evaluation.hidden import find_columns, record_keys
from kgweld.graph import Graph
from kgweld.graph.model import row_number
from kgweld.run.config.settings import Settings
from kgweld.run.decisions.consistency import Groups
from kgweld.run.decisions.model import DIFFERENT, SAME, Decisions, Name, names_frame
from kgweld.run.decisions.rules import AlwaysMerge
from kgweld.run.stages.entities import named_records
from kgweld.values import Values
from kgweld.values.text import code_key

_PAIRS = pl.Schema({"left": pl.Int32, "right": pl.Int32})


def numbered(graph: Graph, names: Collection[Name]) -> dict[Name, int]:
    """The number of each of these records that the graph has."""
    if not names:
        return {}
    found = (
        named_records(graph).with_columns(record=row_number()).join(names_frame(names), on=["source", "id"])
    )
    return {Name(source, id_): record for source, id_, record in found["source", "id", "record"].iter_rows()}


def decided_pairs(graph: Graph, decisions: Decisions) -> Told:
    pairs = decisions.of(SAME, DIFFERENT)
    groups, records = Groups(pairs), numbered(graph, {name for pair in pairs for name in pair.names()})
    stand_in = {groups.of(name): record for name, record in sorted(records.items(), reverse=True)}

    def located(kind: str) -> pl.DataFrame:
        ends = [[records.get(n, stand_in.get(groups.of(n))) for n in d.names()] for d in decisions.of(kind)]
        return pl.DataFrame(ends, _PAIRS, orient="row").drop_nulls()

    return Told(located(SAME), located(DIFFERENT))


def told(graph: Graph, values: Values, settings: Settings) -> Told:
    """All that the user has said of which records are one."""
    decided, keys = decided_pairs(graph, settings.decisions), Keys(graph, values, settings.file)
    rules = {f"always_merge #{n}": rule for n, rule in enumerate(settings.always_merge, 1)}
    keyed = [sharing(keys.joining(rule, place), rule, place, settings.file) for place, rule in rules.items()]
    exclusive = [keys.of(rule.key, f"never_merge #{n}") for n, rule in enumerate(settings.never_merge, 1)]
    return Told(
        decided.same,
        decided.different,
        pl.concat([decided.keyed, *keyed]),
        tuple(table.select("record", key=pl.col("key").rank("dense")) for table in exclusive),
    )


class Keys:
    def __init__(self, graph: Graph, values: Values, config: str | None) -> None:
        self.graph, self.values, self.config = graph, values, config

    def of(self, names: Sequence[str], rule: str) -> pl.DataFrame:
        """`record` and `key`. Placeholders are no keys."""
        try:
            columns = find_columns(self.graph, self.values, names, f"for {rule}")
        except InputError as error:
            raise InputError(error.problem, file=self.config, remedy=error.remedy) from None
        lacking = [s.name for n, s in enumerate(self.graph.sources) if n not in columns["source"]]
        if lacking and len(lacking) + 1 == len(self.graph.sources):
            logging.getLogger("kgweld").warning(
                "%s bears on one source only. To include %s, add its column to the key as SOURCE:COLUMN.",
                rule,
                lacking[0],
            )
        keys = record_keys(self.graph, self.values, columns)
        # One source may hold as numbers what another holds as codes, with leading zeros or dashes.
        if self.values.columns.join(columns, on=["source", "property"])["kind"].n_unique() > 1:
            keys = keys.with_columns(key=code_key(keys["item"]))
        return keys["record", "key"].unique()

    def joining(self, rule: AlwaysMerge, place: str) -> pl.DataFrame:
        """`record` and `key`, and `key_right` if the rule has a second key."""
        keys = self.of(rule.key, place)
        return keys.join(self.of(rule.and_key, place), on="record") if rule.and_key else keys


def sharing(keys: pl.DataFrame, rule: AlwaysMerge, place: str, config: str | None) -> pl.DataFrame:
    """Each record with the first that has its key."""
    value = [name for name in keys.columns if name != "record"]
    sizes = keys.group_by(value).len().filter(pl.col("len") > rule.most_records).sort("len", *value)
    if len(sizes):
        *shared, count = sizes.row(-1)
        raise InputError(
            f'{place} would make one entity of {count:,} records, which all have "{", ".join(shared)}".',
            file=config,
            remedy="If that value stands for none, list it in the column's `placeholders`. "
            "If they are one, raise the rule's most_records.",
        )
    return keys.select(left=pl.col("record").min().over(value), right="record").cast(_PAIRS)
