"""A solved network by name: its relations as rows and as RDF, and its contradictions with their lines."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from kgweld.reasoning.qualitative.calculi import Calculus
from kgweld.reasoning.qualitative.consistency import Solution
from kgweld.reasoning.qualitative.network import Flags, Network, ends, pair_keys
from kgweld.reasoning.qualitative.reading import Constraints
from kgweld.reasoning.qualitative.tracing import Triangle

STATED, NARROWED, INFERRED, CONTRADICTORY = "stated", "narrowed", "inferred", "contradictory"
STATUS = pl.Enum([STATED, NARROWED, INFERRED, CONTRADICTORY])


class Findings:
    """What `solution` says of `constraints`."""

    def __init__(self, calculus: Calculus, constraints: Constraints, solution: Solution) -> None:
        self.calculus, self.constraints, self.solution = calculus, constraints, solution
        rows = constraints.rows
        self._rows = rows.with_columns(key=pair_keys(rows["left"].to_numpy(), rows["right"].to_numpy()))
        self._spellings = pl.Series([calculus.spell(mask) for mask in range(calculus.anything + 1)])
        blamed = [*([key] for key in solution.impossible.tolist()), *(t.premises for t in solution.triangles)]
        self._blamed = (
            pl.DataFrame({"key": pl.Series(blamed, dtype=pl.List(pl.Int64))})
            .with_row_index("contradiction", 1)
            .explode("key")
        )

    def __len__(self) -> int:
        """The number of contradictions."""
        return len(self.solution.impossible) + len(self.solution.triangles)

    def relations(self) -> pl.DataFrame:
        """`left`, `relation`, `right`, `status`: each pair once, read as it was stated."""
        network, stated = self.solution.network, self.solution.stated
        places, is_stated = stated.find(network.keys)
        narrowed = np.append(stated.masks, 0)[places] != network.masks
        turned = self._rows.group_by("key").agg(turned=(pl.col("left") > pl.col("right")).all())
        turned_keys = turned.filter("turned")["key"].to_numpy()
        found = self._directed(network, np.isin(network.keys, turned_keys)).with_columns(
            status=pl.Series(STATUS.categories, dtype=STATUS).gather(np.where(is_stated, narrowed, 2))
        )
        aside = self._rows.join(self._blamed, on="key", how="semi").select("left", "mask", "right").unique()
        aside = aside.sort("left", "right", "mask").with_columns(status=pl.lit(CONTRADICTORY, STATUS))
        return self._named(pl.concat([found, aside], how="vertical_relaxed"))

    def contradictions(self) -> pl.DataFrame:
        """A row for each stated constraint of each `contradiction`, with the `problem` and its place."""
        problems = pl.Series(list(self._problems()), dtype=pl.String)
        premises = self._blamed.join(self._rows, on="key").sort(
            "contradiction", "file", "line", "key", "mask"
        )
        columns = "contradiction", "left", "mask", "right", "source", "file", "line"
        return self._named(premises.select(columns)).with_columns(
            problem=problems.gather(premises["contradiction"] - 1)
        )

    def statements(self, inferred_only: bool) -> Iterator[pl.DataFrame]:
        """`left`, `property`, `right`: both readings of each relation, in the vocabularies of the sources."""
        graph, network = self.constraints.graph, self.solution.network
        used = [
            family
            for family in self.calculus.vocabularies
            if graph and graph.terms["text"].is_in(list(family)).any()
        ]
        for family in used or self.calculus.vocabularies[:1]:
            properties = pl.Series(
                [self._tightest(family, mask) for mask in range(self.calculus.anything + 1)]
            )
            for turned in False, True:
                rows = self._directed(network, np.full(len(network.keys), turned))
                if inferred_only:
                    rows = rows.join(self._rows, on=rows.columns, how="anti", maintain_order="left")
                yield rows.select(
                    "left", properties.gather(rows["mask"]).alias("property"), "right"
                ).drop_nulls()

    def _tightest(self, family: Mapping[str, str], mask: int) -> str | None:
        holding = (iri for iri, basics in family.items() if not mask & ~self.calculus.mask(basics))
        return min(holding, key=lambda iri: family[iri].count(" "), default=None)

    def _directed(self, network: Network, turned: Flags) -> pl.DataFrame:
        low, high = (end.astype(np.int32) for end in ends(network.keys))
        return pl.DataFrame(
            {
                "left": np.where(turned, high, low),
                "mask": np.where(turned, self.calculus.converse[network.masks], network.masks),
                "right": np.where(turned, low, high),
            }
        )

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        names = self.constraints.names
        return rows.with_columns(
            left=names.gather(rows["left"]),
            mask=self._spellings.gather(rows["mask"]),
            right=names.gather(rows["right"]),
        ).rename({"mask": "relation"})

    def _problems(self) -> Iterator[str]:
        names = self.constraints.names
        for one, other in zip(*(names.gather(end) for end in ends(self.solution.impossible)), strict=True):
            between = f"{one} and itself" if one == other else f"{one} and {other}"
            yield f"No relation between {between} fits all that is stated."
        yield from map(self._problem, self.solution.triangles)

    def _problem(self, triangle: Triangle) -> str:
        a, b, c = (self.constraints.names[node] for node in (triangle.a, triangle.b, triangle.c))
        first, second, offered, held = (
            f"[{self.calculus.spell(mask)}]"
            for mask in (triangle.first, triangle.second, triangle.offered, triangle.held)
        )
        return f"{a} {first} {b} and {b} {second} {c}, so {a} {offered} {c}; but {a} {held} {c}."
