"""Seeds, decisions and the config's rules, as tables of an engine."""

from functools import partial

import narwhals as nw
import polars as pl

from kgweld.alignment.constraints import certain
from kgweld.alignment.constraints.certain import ordered_links
from kgweld.alignment.distributed.describing import RULE_KEYS
from kgweld.alignment.distributed.judging import ENDS, STATED
from kgweld.engines import Table, union
from kgweld.engines.held import STATEMENTS, HeldGraph, Piece, piece_of
from kgweld.formats import SourceLike, locate_links, read_links
from kgweld.formats.sources import is_path
from kgweld.run.config.settings import Settings
from kgweld.run.decisions.model import DIFFERENT, SAME
from kgweld.run.decisions.telling import Keys, decided_pairs, sharing
from kgweld.values import Values


def rule_keys(settings: Settings, piece: Piece, values: Values) -> pl.DataFrame:
    """The RULE_KEYS of a piece. Rules that join are numbered from 1, and those that keep apart from -1."""
    keys, found = Keys(piece.graph, values, settings.file), [RULE_KEYS.to_frame()]
    for number, joins in enumerate(settings.always_merge, 1):
        shared = keys.joining(joins, f"always_merge #{number}")
        found.append(shared.rename({"key_right": "and_key"}, strict=False).with_columns(rule=number))
    for number, parts in enumerate(settings.never_merge, 1):
        found.append(keys.of(parts.key, f"never_merge #{number}").with_columns(rule=-number))
    table = pl.concat(found, how="diagonal")
    return table.with_columns(piece.records.gather(table["record"]))


def told_in_parts(
    held: HeldGraph, seeds: SourceLike | None, settings: Settings, keys: Table
) -> tuple[Table, Table]:
    """The STATED links and bans of the user, and the keys of the rules that keep records apart."""
    engine = held.engine
    told = [engine.load(_named_links(held, seeds, settings))]
    if settings.always_merge:
        hashed = engine.each_batch(
            lambda rows: rows.with_columns(hash=pl.col("key").hash().reinterpret(signed=True)),
            keys.filter(nw.col("rule") > 0),
            {**RULE_KEYS, "hash": pl.Int64},
        )
        by_key = engine.repartition(hashed, "hash", engine.parts_for(engine.count(hashed)))
        told += engine.each_part(partial(_joined_by_rules, settings), [by_key], [STATED])
    apart = keys.filter(nw.col("rule") < 0) if settings.never_merge else engine.load(RULE_KEYS.to_frame())
    return engine.materialise(union(told)), engine.materialise(apart)


def _joined_by_rules(settings: Settings, _: int, keys: pl.DataFrame) -> list[pl.DataFrame]:
    links = [
        sharing(
            keys.filter(rule=number).select("record", "key", *(["and_key"] if rule.and_key else [])),
            rule,
            f"always_merge #{number}",
            settings.file,
        )
        for number, rule in enumerate(settings.always_merge, 1)
    ]
    return [ordered_links(pl.concat(links), certain.RULE_SAME)]


def _named_links(held: HeldGraph, seeds: SourceLike | None, settings: Settings) -> pl.DataFrame:
    """The seeds and the decisions. Only the records that they name come to this process."""
    links = None if seeds is None else read_links(seeds)
    decided = [name.id for decision in settings.decisions.of(SAME, DIFFERENT) for name in decision.names()]
    ids = pl.Series("id", decided, pl.String)
    if links is not None:
        ids = pl.concat([ids, links["left_id"], links["right_id"]])
    if ids.is_empty():
        return STATED.to_frame()
    piece = _named_records(held, ids)
    decisions = decided_pairs(piece.graph, settings.decisions)
    found = [
        ordered_links(decisions.same, certain.DECIDED_SAME),
        ordered_links(decisions.different, certain.DECIDED_DIFFERENT),
    ]
    if links is not None:
        located = locate_links(piece.graph, links, str(seeds) if is_path(seeds) else "seeds")
        found.append(ordered_links(located, certain.SEED))
    pairs = pl.concat(found)
    return pairs.with_columns(piece.records.gather(pairs[end]).alias(end) for end in ENDS)


def _named_records(held: HeldGraph, ids: pl.Series) -> Piece:
    """The records that have one of these ids or IRIs, in either normal form of Unicode."""
    engine = held.engine
    forms = pl.concat([ids, ids.str.normalize("NFC"), ids.str.normalize("NFD")])
    wanted = engine.load(forms.unique().to_frame("name"))
    records = held.records.join(held.terms, on="term")
    named = [records.join(wanted, left_on=name, right_on="name", how="semi") for name in ("id", "text")]
    rows = engine.collect(union(named)).unique("record")
    return piece_of(held.sources, held.keys, STATEMENTS.to_frame(), rows.unique("term"), rows)
