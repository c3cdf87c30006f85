"""Writing kgweld.toml: what the user set and what was inferred, in a form that reads back the same."""

import datetime
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import MISSING, asdict, fields
from pathlib import Path
from typing import Any

from kgweld.formats import ReadOptions
from kgweld.graph import Source
from kgweld.run.config.settings import ARRAYS, SECTIONS, Settings
from kgweld.run.config.vocabulary import Vocabulary
from kgweld.run.pipeline import Run
from kgweld.run.stages.linking import folder_of
from kgweld.run.stages.mapping import schema_groups
from kgweld.schema import FixedGroup, Member
from kgweld.values import ValueKind

_INTRODUCTION = """\
# Everything that kgweld was told or inferred. Edit it and pass it with --config.
# What you delete is inferred again. Seeds are not kept here: pass --seeds each time."""
_IF_SET = ("hide", "text_model", "target_schema", "infer", "rules")
_SAMPLED = "# This comes from the start of each file only, so a full run may find more."
_SOURCES = f"""\
# ---- Sources ----
# How each is read. `header` is the line that names the columns (0: none), and `key` the column of ids.
# Add as_of = 2024-05-31, or as_of = "a column of dates", and newer values can supersede older ones.
# Under `values`, a column takes kind, unit, decimal, date_order, separator and placeholders. Kinds:
# {", ".join(ValueKind)}."""
_MAPPINGS = """\
# ---- Mappings ----
# Each is one property or class of the fused graph. A term's numbers are multiplied by its `scale`, and an
# `inverse` term points the other way. No other term of these sources joins a mapping that is `closed`:
# to part a term from one, delete its line; to keep a term apart from all, leave it alone in one."""
_POLICIES = """\
# ---- Conflicts ----
# By fused property: rule = "evidence" (the default), "newest", "longest", "median" or "union";
# sources = ["best", "next best"] to prefer sources; many_valued = true or false.
# The commented lines are what was learned. Uncomment one to change it."""

_RULES = """\
# ---- Rules about keys ----
# Under [[never_merge]], records that differ in key = ["tax_id", "crm:vat"] are never one entity.
# Under [[always_merge]], records that are equal in it always are."""


def config_text(run: Run) -> str:
    """The whole file. Mappings found in a sample are left open to what the rest of the data shows."""
    settings = run.settings
    lines = [
        _INTRODUCTION,
        *([_SAMPLED] if run.sampled else []),
        "",
        _pair("base_iri", settings.base_iri) + "  # the start of every IRI that kgweld makes",
        _pair("min_probability", settings.min_probability) + "  # higher: fewer wrong matches, more missed",
        _pair("skip_bad_rows", settings.skip_bad_rows) + "  # set malformed rows aside instead of stopping",
        *(_pair(name, getattr(settings, name)) for name in _IF_SET if getattr(settings, name)),
        "",
        _SOURCES,
        *_sources(run),
        "",
        _MAPPINGS,
        *_mappings(run),
        "",
        _POLICIES,
        "[policies]",
        *_policies(run),
        *_sections(settings),
    ]
    return "\n".join(lines) + "\n"


def _sources(run: Run) -> Iterator[str]:
    columns = run.values.columns
    vocabulary = Vocabulary(run.graph, columns.select("source", "property"))
    given = {vocabulary.find(*name): options for name, options in run.settings.columns.items()}
    by_source = columns.rows_by_key("source", named=True)
    for number, source in enumerate(run.graph.sources):
        table = f"sources.{_key(source.name)}"
        yield from _reading(run, source, table)
        if number in by_source:
            yield f"\n[{table}.values]"
        for column in by_source.get(number, []):
            term = number, column["property"]
            options = _inferred(column) | _set(asdict(given[term]) if term in given else {})
            doubt = f"  # {_comment(column['ambiguity'])}" if column["ambiguity"] else ""
            yield _pair(vocabulary.names[term], options) + doubt
    for name, reading in run.settings.texts.items():
        yield f"\n[sources.{_key(name)}]"
        yield from (_pair(key, value) for key, value in reading.given().items())


def _reading(run: Run, source: Source, table: str) -> Iterator[str]:
    """What was inferred of one file of a folder is not said of the folder, which may gain others."""
    place = run.places[source.name]
    files = {
        Path(os.path.relpath(file.path, folder_of(place))).as_posix(): dict(file.options)
        for file in source.files
    }
    told = run.settings.reading.get(source.name, ReadOptions()).given()
    files = {
        name: options.given() for (owner, name), options in run.settings.files.items() if owner == source.name
    } | files
    if not place.is_dir() and len(files) == 1:
        told |= files.popitem()[1]
    yield f"\n[{table}]"
    yield from (
        _pair(key, value)
        for key, value in _set(told | {"as_of": run.settings.as_of.get(source.name)}).items()
    )
    if files:
        yield f"\n[{table}.files]"
        yield from (
            _pair(name, {key: v for key, v in options.items() if told.get(key) != v})
            for name, options in files.items()
        )


def _inferred(column: Mapping[str, object]) -> dict[str, object]:
    """A guess is left out, so that it stays a guess; so is the decimal point, which needs no saying."""
    options = _set({name: column[name] for name in ("kind", "unit", "decimal", "date_order", "separator")})
    guessed = re.findall(r"Set (\w+) =", str(column["ambiguity"]))
    return {
        name: value
        for name, value in options.items()
        if name not in guessed and (name, value) != ("decimal", ".")
    }


def _mappings(run: Run) -> Iterator[str]:
    given = {(m.source, m.term): group for group in run.settings.mappings for m in group.members}
    for group in schema_groups(run.graph, run.schema):
        told = [given[m.source, m.term] for m in group.members if (m.source, m.term) in given]
        if told or len(group.members) > 1:
            yield from _mapping(group, closed=not run.sampled or any(group.closed for group in told))


def _mapping(group: FixedGroup, closed: bool) -> Iterator[str]:
    plain = asdict(Member("", ""))
    yield from ("\n[[mappings]]", _pair("name", group.name), _pair("closed", closed), "terms = [")
    for member in group.members:
        yield f"  {_value({key: value for key, value in asdict(member).items() if value != plain[key]})},"
    yield "]"


def _policies(run: Run) -> Iterator[str]:
    for name, policy in run.settings.policies.items():
        yield _pair(name, _changed(policy))
    for name, many, disputed, declared in run.verdicts.attributes.select(
        "attribute", "many_valued", "disputed", "declared"
    ).iter_rows():
        if name not in run.settings.policies and (many or disputed or declared):
            remarks = ["as an ontology declares"] * declared + [f"{disputed:,} disputed"] * bool(disputed)
            yield f"# {_pair(name, {'many_valued': many})}" + (f"  # {'; '.join(remarks)}" if remarks else "")


def _sections(settings: Settings) -> Iterator[str]:
    for name in SECTIONS:
        if given := _changed(getattr(settings, name)):
            yield f"\n[{name}]"
            yield from (_pair(key, value) for key, value in given.items())
    yield from ("", _RULES)
    for name in ARRAYS:
        for rule in getattr(settings, name):
            yield f"\n[[{name}]]"
            yield from (_pair(key, value) for key, value in _changed(rule).items())


def _changed(options: Any) -> dict[str, object]:
    """The fields of a dataclass that differ from its defaults."""
    plain = {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(options)
    }
    return {key: value for key, value in asdict(options).items() if value != plain[key]}


def _set(options: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in options.items() if value is not None}


def _pair(key: str, value: object) -> str:
    return f"{_key(key)} = {_value(value)}"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_pair(key, item) for key, item in value.items())} }}" if value else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, datetime.date):
        return value.isoformat()
    # TOML spells text, numbers and truth values as JSON does, but also wants DEL escaped.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _comment(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f]", " ", text)
