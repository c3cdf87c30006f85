"""The reference names all that the code offers, and the pages name nothing that it lacks."""

import re
from dataclasses import fields
from pathlib import Path
from typing import get_type_hints

import polars as pl
import pytest

import kgweld
from kgweld.conflicts import Policy
from kgweld.formats import ReadOptions
from kgweld.learn.catalogue import MODELS, model_class
from kgweld.run.config.aligners import ALIGNERS, Aligning
from kgweld.run.config.settings import ARRAYS, SECTIONS
from kgweld.run.folder.layout import DECISIONS, MANIFEST, OUTPUTS
from kgweld.run.learning.layout import MODEL
from kgweld.schema import Member
from kgweld.schema.methods.catalogue import CATALOGUE
from kgweld.values import ValueOptions

SPARK_OPTIONS = {"--conf"}


def options(command):
    return {max(parameter.opts, key=len) for parameter in command.params if parameter.opts[0][0] == "-"}


def quoted(text):
    return re.findall("`([^`]+)`", text)


def named(rows):
    """What the rows' first cells name."""
    return {name for row in rows for name in quoted(row[0])}


def missing(names, page):
    """The names that no code span of the page has."""
    return sorted(names - set(re.findall(r"[\w-]+", " ".join(page.code))))


def keys(*kinds):
    return {field.name for kind in kinds for field in fields(kind)}


def test_each_verb_has_a_guide_in_the_index(verbs, page_at):
    guides = dict(re.findall(r"\[`(\w+)`\]\((guides/[^)#]+)", page_at("docs/README.md").text))
    # The table of methods is the guide to `methods`.
    assert set(guides) == set(verbs) - {"methods"}
    for verb, path in guides.items():
        assert any(f"`{verb}`" in title for title in page_at(f"docs/{path}").sections()), verb


def test_each_verb_has_exactly_its_options(verbs, page_at):
    sections = page_at("docs/reference/commands.md").sections()
    for verb, command in verbs.items():
        shared = [row for row in sections["Shared options"] if verb in quoted(row[1])]
        listed = {name.split()[0] for name in named([*shared, *sections[f"`{verb}`"]])}
        assert listed == options(command) - {"--output"}, verb


def test_the_options_and_functions_in_the_prose_exist(page, verbs):
    known = SPARK_OPTIONS.union(*map(options, verbs.values()), {"--help", "--version", "--output"})
    for code in page.code:
        first = code.removeprefix("kgweld ").split()[0]
        used = set(re.findall(r"(?<!\S)--[a-z-]+", code))
        if first in verbs:
            assert used <= options(verbs[first]) | {"--help"}, code
        elif first.startswith("--"):
            assert used <= known, code
        if member := re.match(r"kgweld\.([A-Za-z_]+)(\(|$)", code):
            assert member[1] in [*kgweld.__all__, "toml"], code


def test_the_python_reference_has_every_function_and_error(page_at):
    public = {name for name in kgweld.__all__ if name.islower() or name.endswith("Error")}
    assert missing(public, page_at("docs/reference/python.md")) == []


def test_the_config_reference_has_every_key(page_at, tmp_path):
    (config := tmp_path / "config.toml").write_text("zzz = 1")
    with pytest.raises(kgweld.InputError, match="Allowed:") as refusal:
        kgweld.fuse([config], config=config)
    top = set(re.findall(r"\w+", str(refusal.value).partition("Allowed:")[2]))
    tables = keys(*SECTIONS.values(), *ARRAYS.values(), Member, Policy, ValueOptions)
    assert missing(top | tables, page_at("docs/reference/config.md")) == []
    assert named(page_at("docs/sources.md").sections()["Settings"]) == keys(ReadOptions)


def test_the_output_reference_has_exactly_the_files(page_at):
    sections = page_at("docs/reference/outputs.md").sections()
    assert named(sections["The run folder"]) == {*OUTPUTS, MANIFEST, DECISIONS}
    assert named(sections["The model folder"]) == {*MODEL.outputs, MODEL.manifest}


def test_the_output_reference_has_exactly_the_columns(page_at, tmp_path):
    sources = sorted((Path(__file__).parents[2] / "examples" / "rivers").iterdir())
    kgweld.fuse(sources[:1], tmp_path)
    kgweld.fuse(sources, tmp_path)
    sections = page_at("docs/reference/outputs.md").sections()
    for name in "facts.parquet", "contradictions.csv", "changes.csv":
        table = (pl.read_csv if name.endswith(".csv") else pl.read_parquet)(tmp_path / name)
        assert named(sections[name]) == set(table.columns), name


def test_the_methods_table_has_exactly_the_methods(page_at):
    sections = page_at("docs/methods/README.md").sections()
    for (verb,), offered in kgweld.methods().methods.group_by("verb"):
        rows = [row for title, rows in sections.items() if f"`{verb} --" in title for row in rows]
        assert named(rows) == set(offered["name"]), verb


def test_every_setting_of_a_method_is_explained(page_at):
    aligners = [Aligning(name).create() for name in ALIGNERS]
    assert missing(keys(*filter(None, aligners)), page_at("docs/methods/alignment.md")) == []
    matchers = {option for entry in CATALOGUE.values() for option in entry.options}
    assert missing(matchers, page_at("docs/methods/matching.md")) == []
    models = [model_class(name) for name in MODELS]
    settings = keys(*(get_type_hints(model.defaults)["return"] for model in models))
    presets = {preset for model in models for preset in model.presets}
    assert missing(settings | presets, page_at("docs/methods/prediction.md")) == []
