"""The mappings of a run, by the fused property or class that they made, with values to judge them by."""

from dataclasses import dataclass
from urllib.parse import quote

import polars as pl

from kgweld.formats.lifting.minting import Mint
from kgweld.formats.mappings.files import read_mappings
from kgweld.formats.writers.spreadsheet import as_written
from kgweld.graph.model import CLASS, LINK, PLACEHOLDER
from kgweld.graph.vocabulary import local_name
from kgweld.run.browsing.index import RunIndex
from kgweld.run.browsing.shelf import decoded
from kgweld.run.folder.layout import MAPPINGS

EXAMPLES = 3
MOST_LINKS = 60
_EQUAL = ("=", "inverse")


@dataclass(frozen=True)
class Term:
    """A column, property or class. `term` is its header or IRI; `source` is null if no statement has it."""

    source: str | None
    term: str
    name: str
    examples: list[str]


@dataclass(frozen=True)
class Link:
    """`relation` is `=`, `inverse`, `<` or `>`. The right's numbers times `scale` are the left's."""

    left: Term
    right: Term
    relation: str
    scale: float | None
    confidence: float | None
    reason: str


@dataclass(frozen=True)
class Mapped:
    """Terms that became one, or one term with those that are narrower or broader. The weakest link first."""

    name: str
    terms: list[Term]
    links: list[Link]
    more: int


class Mappings:
    """The least sure first."""

    def __init__(self, index: RunIndex) -> None:
        self._index, file = index, index.run.folder / MAPPINGS
        self._uses = _uses(index)
        links = read_mappings(file)
        notes = pl.read_csv(file.read_bytes(), separator="\t", comment_prefix="#", infer_schema=False)
        links = links.hstack(notes.select(reason=as_written(pl.col("comment")).fill_null("")))
        fused = {iri: name for iri, (_, name) in self._uses.items()}
        own = pl.Series([fused.get(iri) or local_name(iri) for iri in links["left"]], dtype=pl.String)
        self._links = links.with_columns(name=own, equal=pl.col("relation").is_in(_EQUAL)).sort(
            ~pl.col("equal"), "confidence", "name", "line", nulls_last=True
        )

    def page(self, text: str, offset: int, limit: int) -> tuple[int, list[Mapped]]:
        """How many have `text` in a name or an IRI, and some of them."""
        words = pl.concat_str("name", "left", "right", separator=" ").str.to_lowercase()
        found = self._links.filter(words.str.contains(text.strip().lower(), literal=True))
        groups = found["name", "equal"].unique(maintain_order=True)
        shown = groups.slice(offset, limit).join(self._links, on=groups.columns, maintain_order="left_right")
        pages = []
        for (name, _), rows in shown.rows_by_key(groups.columns, named=True).items():
            links = [
                Link(self._term(row["left"]), self._term(row["right"]), *map(row.__getitem__, _SAID))
                for row in rows[:MOST_LINKS]
            ]
            terms = {(end.source or "", end.term): end for link in links for end in (link.left, link.right)}
            pages.append(Mapped(name, [terms[key] for key in sorted(terms)], links, len(rows[MOST_LINKS:])))
        return groups.height, pages

    def _term(self, iri: str) -> Term:
        if iri in self._uses:
            return self._uses[iri][0]
        declared = self._index.facts.coded([iri], "source")["source"]
        return Term(declared[0] if len(declared) else None, iri, local_name(iri), [])


_SAID = ("relation", "scale", "confidence", "reason")


def _uses(index: RunIndex) -> dict[str, tuple[Term, str]]:
    """Each property and class that a source uses, by its IRI, with the name of the fused one."""
    facts = index.facts.frame.lazy().filter(pl.col("kind") != PLACEHOLDER)
    # The facts are in the order of entities, so the columns of a mapping tend to show the same ones.
    example = pl.when(pl.col("kind") == LINK).then("value").otherwise("source_value")
    properties = facts.group_by("source", term="source_property", fused="property_name").agg(
        examples=example.head(EXAMPLES)
    )
    classes = facts.filter(kind=CLASS).group_by("source", term="source_value", fused="value")
    base, uses = index.run.manifest["entity_namespace"].removesuffix("entity/"), {}
    for is_class, table in enumerate([properties, classes.agg(examples=pl.col("entity").head(EXAMPLES))]):
        used = (
            decoded(table.collect())
            .sort("source", "term")
            .with_columns(pl.col("examples").cast(pl.List(str)))
        )
        names = index.names(used["examples"].explode().drop_nulls())
        for source, term, fused, examples in used.iter_rows():
            shown = [names.get(example, example) for example in dict.fromkeys(examples)]
            name = local_name(fused) if is_class else fused
            uses[term] = Term(source, term, local_name(term), shown), name
            uses[Mint(base, source).columns + quote(term, safe="")] = Term(source, term, term, shown), name
    return uses
