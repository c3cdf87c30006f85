"""From what a user types to the records, values and terms of a finished run."""

from collections.abc import Collection
from functools import cached_property
from urllib.parse import unquote

import polars as pl

from kgweld.errors import InputError
from kgweld.formats.lifting.minting import Mint
from kgweld.formats.mappings.files import read_mappings
from kgweld.graph.model import AS_IS, CLASS, LINK, PLACEHOLDER
from kgweld.graph.vocabulary import local_name
from kgweld.report.wording import shortened
from kgweld.run.config.vocabulary import suggest
from kgweld.run.decisions.model import Name, erased, is_erased, names_frame
from kgweld.run.explain.lookup import RunFolder
from kgweld.run.folder.layout import FACTS, MAPPINGS
from kgweld.values.text import tidy

# A source with an id or a term, or text such as `SOURCE:ID`.
Given = str | tuple[str, str]

MOST_CHOICES, LONGEST_CHOICE = 12, 60


def stated_value() -> pl.Expr:
    """How a decision names the value of a fact: as its source wrote it, or else the item of its list."""
    return pl.when(pl.col("item").is_null()).then("source_value").otherwise("value")


def with_entities(names: Collection[Name], clusters: pl.DataFrame) -> dict[Name, str]:
    """The entity of each of these records that the run has."""
    wanted = names_frame(names)
    rows = clusters.filter(pl.col("id").is_in(wanted["id"].implode())).join(wanted, on=["source", "id"])
    return {Name(source, id_): entity for source, id_, entity in rows["source", "id", "entity"].iter_rows()}


class Names:
    """Looks things up in a run. Its errors say what there is to choose from."""

    def __init__(self, run: RunFolder) -> None:
        self.run = run

    def records(self, given: Given) -> list[Name]:
        """One record, or all those of an entity. A source with an id is taken on trust."""
        if not isinstance(given, str):
            return [Name(*map(str, given))]
        return [Name(*row) for row in self.run.find(given).records["source", "id"].iter_rows()]

    def entities(self, names: Collection[Name]) -> dict[Name, str]:
        found = with_entities(names, self.run.clusters)
        for name in names:
            if name not in found:
                raise InputError(
                    f"this run has no record {name}.",
                    file=self.run.folder,
                    remedy="Give a source and an id as clusters.csv has them.",
                )
        return found

    def fact(self, given: Given, property_: str, value: str) -> dict[str, str]:
        """The first fact that gives this value of an entity. A source's own name for the property will do."""
        [record, *_] = self.records(given)
        entity = self.entities([record])[record]
        facts = self.run.facts([entity]).filter(~pl.col("kind").is_in([PLACEHOLDER, AS_IS]))
        for column in "property_name", "property", "source_property":
            if (named := facts.filter(tidy(facts[column]) == _tidy(property_))).height:
                break
        else:
            raise InputError(
                f'{given if isinstance(given, str) else record} has no property "{property_}".',
                remedy=suggest(property_, facts["property_name"].unique().sort()),
            )
        facts = facts.filter(pl.col("property").is_in(named["property"].implode())).sort("source", "id")
        shown = self._shown(facts)
        # conflicts.csv escapes formulas, and puts a column's unit after its numbers.
        amount = pl.when(kind="number").then(pl.lit(value.strip().rpartition(" ")[0]))
        for wanted in pl.lit(_tidy(value)), pl.lit(_tidy(value).removeprefix("'")), amount:
            for spelled in shown, facts["value"], facts.select(stated_value()).to_series():
                if is_erased(value):
                    spelled = pl.Series([erased(text.strip()) for text in spelled])
                if (found := facts.filter(pl.lit(tidy(spelled)) == wanted)).height:
                    return found.with_columns(stated=stated_value()).row(0, named=True)
        choices = [f'"{shortened(text, LONGEST_CHOICE)}"' for text in shown.unique().sort()[:MOST_CHOICES]]
        raise InputError(
            f'no source gives "{value}" as the {property_} of the entity {entity}.',
            remedy=f"Choose one of {', '.join(choices)}. A new value belongs in a source.",
        )

    def _shown(self, facts: pl.DataFrame) -> pl.Series:
        """Links by the name of their target, and classes by the end of their IRI."""
        links, classes = (facts.filter(kind=kind)["value"] for kind in (LINK, CLASS))
        names = (self.run.names(links) if len(links) else {}) | {iri: local_name(iri) for iri in classes}
        return pl.Series([names.get(value) or value for value in facts["value"]], dtype=pl.String)

    def term(self, given: Given) -> Name:
        """A column by its header, or a property or class by its IRI or the end of that."""
        terms = self._terms
        sources = sorted({name.source for name in terms.values()})
        if isinstance(given, str):
            source = max((s for s in sources if given.startswith(f"{s}:")), key=len, default="")
            text = given.removeprefix(f"{source}:") if source else given
        else:
            source, text = given
        own = {key: name for key, name in terms.items() if source in ("", name.source)}
        found = {name for (_, iri), name in own.items() if text in (iri, name.id)} or {
            name for (_, iri), name in own.items() if text == local_name(iri)
        }
        if len(found) == 1:
            return found.pop()
        spelled = f"{source}:{text}" if source else text
        if found:
            raise InputError(
                f'"{spelled}" fits {len(found)} terms.',
                remedy=f"Say which: {', '.join(sorted(map(str, found))[:MOST_CHOICES])}.",
            )
        raise InputError(
            f'there is no column, property or class "{spelled}" in this run.',
            remedy=suggest(
                spelled, sorted({f"{name.source}:{local_name(iri)}" for (_, iri), name in own.items()})
            ),
        )

    def mappings(self) -> list[tuple[Name, Name, float]]:
        """The terms that the run took for one, and how sure it was."""
        owners = {iri: name for (_, iri), name in sorted(self._terms.items(), reverse=True)}
        rows = self._mapped.filter(pl.col("relation").is_in(["=", "inverse"]))["left", "right", "confidence"]
        return [
            (owners[a], owners[b], sure) for a, b, sure in rows.iter_rows() if a in owners and b in owners
        ]

    @cached_property
    def _mapped(self) -> pl.DataFrame:
        return read_mappings(self.run.folder / MAPPINGS)

    @cached_property
    def _terms(self) -> dict[tuple[str, str], Name]:
        """By source and IRI: the terms in use, and those that an ontology declares and the run mapped."""
        mapped = pl.concat([self._mapped["left"], self._mapped["right"]]).unique()

        def terms(facts: pl.LazyFrame) -> pl.LazyFrame:
            return pl.concat(
                [
                    facts.select("source", term="source_property").unique(),
                    facts.filter(kind=CLASS).select("source", term="source_value").unique(),
                    facts.filter(pl.col("id").is_in(mapped.implode())).select("source", term="id").unique(),
                ]
            )

        base, found = self.run.manifest["entity_namespace"].removesuffix("entity/"), {}
        for source, term in self.run.read(FACTS, terms).iter_rows():
            found[source, term] = Name(source, term)
        for source in {source for source, _ in found}:
            start = Mint(base, source).columns
            for iri in mapped.filter(mapped.str.starts_with(start)):
                header = unquote(iri.removeprefix(start))
                found[source, iri] = found.pop((source, header), Name(source, header))
        return found


def _tidy(text: str) -> str:
    return str(tidy(pl.Series([text])).item())
