"""Where a term stands among the others, and whether two terms stand in matching places."""

from functools import cached_property

import polars as pl

from kgweld.schema.ontology.axioms import turned
from kgweld.schema.ontology.model import LINK, Ontologies, ancestors
from kgweld.schema.result import PAIR

_LEVELS, _NEAR = 3, 2


class Structure:
    """Each frame leads from an `element` to `other` terms."""

    def __init__(self, ontologies: Ontologies) -> None:
        self.ontologies = ontologies

    @cached_property
    def above(self) -> pl.DataFrame:
        """What a term is a kind or a part of, up to a few `steps` away."""
        needed = self.ontologies.restrictions.filter(pl.col("least") > 0)[LINK].drop_nulls()
        return ancestors(pl.concat([self.ontologies.parents, needed]), _LEVELS)

    @cached_property
    def parents(self) -> pl.DataFrame:
        return self.above.filter(steps=1)[LINK]

    @cached_property
    def children(self) -> pl.DataFrame:
        return turned(self.parents, *LINK)

    @cached_property
    def ends(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Domains and ranges. A property that states none has those of its inverse, or of its parent."""
        ontologies = self.ontologies
        domains, ranges = ontologies.domains[LINK], ontologies.ranges[LINK]
        found = []
        for own, opposite in ((domains, ranges), (ranges, domains)):
            for links, lender in ((ontologies.inverses, opposite), (ontologies.parents, own)):
                lacking = links.join(own, on="element", how="anti")
                own = pl.concat([own, followed(lacking, lender)])
            found.append(own)
        return found[0], found[1]

    @cached_property
    def around(self) -> pl.DataFrame:
        """The terms whose names a term's own name may take for granted."""
        return pl.concat([self.above.filter(pl.col("steps") <= _NEAR)[LINK], *self.ends])

    @cached_property
    def surroundings(self) -> dict[str, pl.DataFrame]:
        """The groups of terms whose meaning says something about a term's own."""
        parents = self.ontologies.parents
        return {
            "parents": parents,
            "children": turned(parents, *LINK),
            "properties": turned(pl.concat(self.ends), *LINK),
        }


def followed(links: pl.DataFrame, further: pl.DataFrame) -> pl.DataFrame:
    both = links[LINK].join(further[LINK], left_on="other", right_on="element")
    return both.select("element", other="other_right").unique()


def linked(
    pairs: pl.DataFrame, links: pl.DataFrame, anchors: pl.DataFrame, right_links: pl.DataFrame | None = None
) -> pl.Series:
    """For each pair: whether links lead from its two terms to the two terms of some anchor."""
    theirs = links if right_links is None else right_links
    reached = links[LINK].join(anchors.select(other="left", partner="right"), on="other")
    found = (
        pairs[PAIR]
        .join(reached, left_on="left", right_on="element")
        .join(theirs.select(right="element", partner="other"), on=["right", "partner"], how="semi")
        .select(*PAIR, found=True)
        .unique()
    )
    return pairs[PAIR].join(found, on=PAIR, how="left", maintain_order="left")["found"].fill_null(False)
