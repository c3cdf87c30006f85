"""The state of a closure: its facts, its equalities, and the limit on their size."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy

import narwhals as nw
import numpy as np
import polars as pl

from kgweld.engines import Engine, Table, union
from kgweld.errors import InputError
from kgweld.graph.vocabulary import SAME_AS
from kgweld.reasoning.datalog.rules import TRIPLE, Rule, Stratum, Term
from kgweld.reasoning.facts.literals import Literals
from kgweld.reasoning.facts.store import STEP, Chunk, Store, chunk_of, columns
from kgweld.reasoning.facts.terms import Terms
from kgweld.reasoning.materialisation import equality
from kgweld.reasoning.materialisation.equality import ROOT, TERM, Equalities
from kgweld.reasoning.materialisation.joining import Joiner, TooManyError
from kgweld.reasoning.materialisation.patterns import Source

# Unless told otherwise, the facts and the rules' working tables may grow to the larger of these.
DEFAULT_LIMIT, LIMIT_PER_STATEMENT = 20_000_000, 20


class Fixpoint:
    """The facts of a closure as codes, and how far each stratum of rules has got with them."""

    def __init__(
        self,
        rules: Sequence[Rule],
        known: Literals,
        terms: Terms,
        engine: Engine,
        limit: int | None,
        *,
        merges: bool,
    ) -> None:
        self.engine, self.literals, self._limit = engine, known, limit
        self._written = [rule for rule in rules if rule.body]
        self._given = Store(engine)
        facts = defaultdict[str, set[tuple[Term, ...]]](set)
        for rule in rules:
            if not rule.body:
                facts[rule.head.relation].add(rule.head.terms)
        for relation, rows in facts.items():
            values = np.array([(*row, 0) for row in rows], np.int32)
            frame = pl.DataFrame(values, [*columns(values.shape[1] - 1), STEP], orient="row")
            self._given.append(relation, Chunk(engine, engine.load(frame), len(rows)))
        self._same_as = terms.iri(SAME_AS) if merges else None
        self.clear()

    def clear(self) -> None:
        self.live, self.retired = self._given.copy(), Store(self.engine)
        self.equalities, self.same_as = Equalities(self.engine), self._same_as
        # The rules as they are run, and as they were before their constants were merged.
        self.rules, self.former_rules = self._written, list[Rule]()
        self.step = self._statements = 0
        self.cursors = dict.fromkeys(Stratum, -1)
        # How many matches each rule had, which tells the one to blame for too many facts.
        self.output = Counter[Rule]()

    def copy(self) -> "Fixpoint":
        """Chunks never change, so this is cheap."""
        twin = copy(self)
        twin.live, twin.retired = self.live.copy(), self.retired.copy()
        twin.cursors, twin.output = dict(self.cursors), Counter()
        return twin

    @property
    def joiner(self) -> Joiner:
        limit = self._limit or max(DEFAULT_LIMIT, LIMIT_PER_STATEMENT * self._statements)
        return Joiner(self.engine, self.literals, limit)

    def asserted(self) -> list[Table]:
        """The asserted triples, under their own names."""
        chunks = (*self.live[TRIPLE], *self.retired[TRIPLE])
        return [chunk.rows().filter(nw.col(STEP) == 0).select(columns(3)) for chunk in chunks]

    def state(self, triples: Chunk) -> None:
        """Assert triples. One that was inferred before is asserted from now on."""
        self.step += 1
        table = triples.table
        if old := self.retired.remove(TRIPLE, triples):
            stated = self.engine.materialise(old.table.with_columns(nw.lit(0, nw.Int32).alias(STEP)))
            self.retired.append(TRIPLE, Chunk(self.engine, stated, old.size))
            table = table.join(stated, on=old.key, how="anti")
        known = self.live.find(TRIPLE, triples)
        if known and (inferred := chunk_of(self.engine, known.table.filter(nw.col(STEP) > 0))):
            self.live.remove(TRIPLE, inferred)
        new = self.live.add(TRIPLE, table, step=0, born=self.step)
        self._statements += new.size if new else 0
        forest = self.equalities.forest
        if new and forest and (stale := equality.stale([new], forest)):
            self.step += 1
            equality.rewrite(self.live, self.retired, TRIPLE, stale, forest, self.step)
        self.merge(new.born if new else self.step + 1)

    def derive(self, facts: dict[str, list[Table]], culprit: Rule | None = None) -> None:
        """Add the facts of one round. `merge` must follow."""
        self.step += 1
        for relation, tables in facts.items():
            self.live.add(relation, union(tables), step=self.step, born=self.step)
        if self.live.size - self._given.size > self.joiner.limit and (culprit or self.output):
            raise self.too_large(culprit or self.output.most_common(1)[0][0])

    def match(self, rule: Rule, sources: Sequence[Source], keep: Sequence[str] = ()) -> Chunk | None:
        try:
            return self.joiner.matches(sources, rule.conditions, keep or rule.head.variables, rule.least)
        except TooManyError:
            raise self.too_large(rule) from None

    def too_large(self, rule: Rule, remedy: str = "") -> InputError:
        file, line = rule.place or (None, None)
        culprit = "this rule" if rule.place else f"the rule {rule.name}"
        usual = "Check that its patterns share variables" if rule.place else f"Pass --skip-rule {rule.name}"
        return InputError(
            f"the closure passes the limit of {self.joiner.limit:,} facts, and {culprit} is to blame.",
            file=file,
            line=line,
            remedy=f"{remedy or usual}, or raise --limit.",
        )

    def merge(self, born: int) -> None:
        """Act on the owl:sameAs facts born since a step."""
        while self.same_as is not None:
            newest = (chunk for chunk in self.live[TRIPLE] if chunk.born >= born)
            links = [
                part.rows() for chunk in newest if (part := chunk.where("c1", frozenset([self.same_as])))
            ]
            if not links:
                return
            self.equalities, trees = self.equalities.joined(union(links))
            if trees is None:
                return
            born = self.step = self.step + 1
            for relation, chunks in list(self.live.relations.items()):
                if stale := equality.stale(chunks, trees):
                    equality.rewrite(self.live, self.retired, relation, stale, trees, self.step)
            if self._rename_constants(trees):
                born = 0

    def _rename_constants(self, trees: Chunk) -> bool:
        constants = {self.same_as, *(term for rule in self.rules for term in rule.constants)}
        moved = self.engine.collect(
            trees.table.filter(nw.col(TERM).is_in(list(constants))).select(TERM, ROOT)
        )
        if moved.is_empty():
            return False
        roots = dict(moved.iter_rows())
        self.former_rules = [
            *self.former_rules,
            *(rule for rule in self.rules if rule.constants & set(roots)),
        ]
        self.rules = [rule.substituted(roots) for rule in self.rules]
        self.same_as = roots.get(self.same_as, self.same_as)
        # Under its new name a constant matches old facts too.
        self.cursors = dict.fromkeys(Stratum, -1)
        return True
