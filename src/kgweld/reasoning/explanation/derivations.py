"""Find one derivation for each of many facts at once, back to asserted triples.

Closing records only the round of each fact. A rule whose body matches facts of earlier rounds is then a
derivation that cannot be circular, and the rules are run backwards to find one.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import polars as pl

from kgweld.engines import union
from kgweld.graph.model import row_number
from kgweld.reasoning.datalog.rules import TRIPLE, Atom, Rule, is_variable, variables_of
from kgweld.reasoning.facts.literals import RELATIONS
from kgweld.reasoning.facts.store import STEP, Chunk, Store, chunk_of, column, columns
from kgweld.reasoning.materialisation.equality import PARENT, ROOT, TERM, UNTIL, target
from kgweld.reasoning.materialisation.fixpoint import Fixpoint
from kgweld.reasoning.materialisation.patterns import Patterns, Source, name_of

NODE, PREMISE = "node", "premise"
# Stands for the owl:sameAs facts that lead from a merged term (c0) to a representative of it (c1).
PATH = "path"
REPLACING = Rule(Atom(TRIPLE, ()), name="eq-rep", reason="what holds of a thing holds under its other names")
_FIRST = pl.lit(0, pl.Int32).alias("place")
_EDGES = pl.Schema({NODE: pl.Int32, "place": pl.Int32, PREMISE: pl.Int32})


@dataclass(frozen=True)
class Batch:
    """The nodes that one rule derived, with a column for each of its variables."""

    rule: Rule
    matches: pl.DataFrame


class Derivations:
    """A graph without cycles whose nodes are facts. It grows with each fact that is asked for."""

    def __init__(self, state: Fixpoint) -> None:
        self._state, self._engine = state, state.engine
        retired = {
            relation: [Chunk(c.engine, c.rows().select(*c.key, STEP), c.size) for c in chunks]
            for relation, chunks in state.retired.relations.items()
        }
        self._stores = [state.live, Store(self._engine, retired)]
        self._forest = state.equalities.forest
        # By relation: a fact's columns, `step` and `node`.
        self.facts: dict[str, pl.DataFrame] = {}
        self.batches: list[Batch] = []
        self._edges, self._count = [_EDGES.to_frame()], 0
        self._open = defaultdict[str, list[pl.DataFrame]](list)

    @property
    def edges(self) -> pl.DataFrame:
        """`node`, and each `premise` of it with its `place` in the rule."""
        return pl.concat(self._edges)

    def nodes(self, relation: str, facts: pl.DataFrame) -> pl.Series:
        """Derive facts, and return the node of each: null if it does not hold."""
        key = facts.columns
        found = self._stored(relation, facts)
        nodes = facts.join(found, on=key, how="left", maintain_order="left")[NODE]
        if relation == TRIPLE and self._forest is not None and nodes.has_nulls():
            nodes = nodes.scatter(nodes.is_null().arg_true(), self._expanded(facts.filter(nodes.is_null())))
        while self._open:
            name = next(iter(self._open))
            goals = pl.concat(self._open.pop(name))
            self._follow(goals) if name == PATH else self._derive(name, goals)
        return nodes

    def leaves(self, nodes: pl.Series) -> pl.DataFrame:
        """`root`, a place in `nodes`, and c0, c1 and c2 of each asserted triple that it rests on."""
        edges, asserted = self.edges.drop("place"), self.facts.get(TRIPLE)
        reached = [nodes.to_frame(NODE).select(NODE, root=row_number()).drop_nulls()]
        while reached[-1].height:
            reached.append(
                reached[-1].join(edges, on=NODE).select(pl.col(PREMISE).alias(NODE), "root").unique()
            )
        if asserted is None:
            return pl.DataFrame(schema=dict.fromkeys(["root", *columns(3)], pl.Int32))
        found = pl.concat(reached).join(asserted.filter(pl.col(STEP) == 0), on=NODE)
        return found.select("root", *columns(3)).unique().sort(pl.all())

    def _stored(self, relation: str, facts: pl.DataFrame) -> pl.DataFrame:
        """Those of the facts that are stored, with their nodes."""
        key, wanted = facts.columns, self._chunk(facts.unique())
        parts = [part for store in self._stores if wanted and (part := store.find(relation, wanted))]
        frames = [self._engine.collect(part.table.select(*key, STEP)) for part in parts]
        found = pl.concat([facts.clear().with_columns(pl.lit(0, pl.Int32).alias(STEP)), *frames])
        return found.select(*key, self._numbered(relation, found))

    def _numbered(self, relation: str, facts: pl.DataFrame, *, is_open: bool = True) -> pl.Series:
        """The node of each fact with its step. A new one that is not asserted is left to be derived."""
        key = facts.columns[:-1]
        known = self.facts.get(relation, facts.clear().with_columns(row_number().alias(NODE)))
        new = facts.unique(key).join(known, on=key, how="anti").sort(key)
        new = new.with_columns((row_number() + self._count).alias(NODE))
        self._count += new.height
        self.facts[relation] = known = pl.concat([known, new])
        if is_open and (goals := new.filter(pl.col(STEP) > 0)).height:
            self._open[relation].append(goals)
        return facts.join(known, on=key, how="left", maintain_order="left")[NODE]

    def _link(self, nodes: pl.Series, place: int, relation: str, premises: pl.DataFrame) -> None:
        if premises.height:
            edges = pl.DataFrame({NODE: nodes, "place": place, PREMISE: self._numbered(relation, premises)})
            self._edges.append(edges.cast(_EDGES))

    def _derive(self, relation: str, goals: pl.DataFrame) -> None:
        goals = self._rewritten(relation, goals)
        chunk = self._chunk(goals)
        # Of several derivations the first rule's is taken, so the plainest rules come first.
        for rule in sorted((*self._state.rules, *self._state.former_rules), key=lambda rule: len(rule.body)):
            if chunk and rule.head.relation == relation and (found := self._matches(rule, chunk)) is not None:
                key = columns(len(rule.head.terms))
                heads = found.with_columns(_instance(rule.head))
                order = [*(name_of(f"?{i}'step") for i in _stored_atoms(rule)), *found.columns]
                best = heads.sort(list(dict.fromkeys(order))).unique(key, keep="first").join(goals, on=key)
                self._record(rule, best)
                goals = goals.join(best, on=NODE, how="anti")
                chunk = self._chunk(goals)
        assert goals.is_empty(), f"a fact of {relation} has no derivation"

    def _matches(self, rule: Rule, goals: Chunk) -> pl.DataFrame | None:
        patterns = Patterns(rule, self._stores, self._state.literals)
        wanted = patterns.filtered(rule.head, [goals]) if patterns.is_possible() else []
        if not wanted or not (sources := patterns.sources()):
            return None
        steps = {index: f"?{index}'step" for index in _stored_atoms(rule)}
        sources = [replace(source, step=steps.get(index)) for index, source in enumerate(sources)]
        earlier = (Atom("<", (step, "?'goal")) for step in steps.values())
        backwards = replace(rule, conditions=(*rule.conditions, *earlier), least=None)
        keep = [*variables_of(rule.body[index] for index in steps), *rule.head.variables, *steps.values()]
        found = self._state.match(backwards, [Source(rule.head, wanted, "?'goal"), *sources], keep)
        return None if found is None else self._engine.collect(found.table)

    def _record(self, rule: Rule, matches: pl.DataFrame) -> None:
        self.batches.append(Batch(rule, matches))
        for index in _stored_atoms(rule):
            atom = rule.body[index]
            premises = matches.select(*_instance(atom), pl.col(name_of(f"?{index}'step")).alias(STEP))
            self._link(matches[NODE], index, atom.relation, premises)

    def _rewritten(self, relation: str, goals: pl.DataFrame) -> pl.DataFrame:
        """Derive the goals that came of rewriting, and return the others."""
        if not (chunks := self._state.retired[relation]):
            return goals
        key = chunks[0].key
        on = [*map(target, key), UNTIL]
        wanted = goals.rename(dict(zip([*key, STEP], on, strict=True)))
        retired = union([chunk.rows() for chunk in chunks]).join(self._engine.load(wanted), on=on)
        found = self._engine.collect(retired).sort(STEP, *key).unique(NODE, keep="first", maintain_order=True)
        self._link(found[NODE], 0, relation, found.select(*key, STEP))
        self._replace(found, [(name, target(name)) for name in key])
        return goals.join(found, on=NODE, how="anti")

    def _expanded(self, triples: pl.DataFrame) -> pl.Series:
        """The nodes of triples that are stored under their terms' representatives."""
        key, moved = triples.columns, self._merged(pl.concat(triples.get_columns()))
        roots = {target(n): pl.col(n).replace(moved[TERM], moved[ROOT]) for n in key}
        stored = self._stored(TRIPLE, triples.select(roots[target(name)].alias(name) for name in key))
        stored = stored.rename({**{name: target(name) for name in key}, NODE: PREMISE})
        found = triples.unique().with_columns(**roots).join(stored, on=list(roots))
        known = self.facts[TRIPLE]
        new = found.join(known, on=key, how="anti")
        steps = new.select(*key, pl.lit(1, pl.Int32).alias(STEP))
        new = new.with_columns(self._numbered(TRIPLE, steps, is_open=False))
        # That two things are the same needs nothing but the paths between them.
        is_link = (
            (pl.col("c1") == self._state.same_as)
            & (pl.col("t0") == pl.col("t2"))
            & (pl.col("c0") != pl.col("c2"))
        )
        self._edges.append(new.filter(~is_link).select(NODE, _FIRST, PREMISE))
        self._replace(new, [(name, target(name)) for name in key])
        return triples.join(self.facts[TRIPLE], on=key, how="left", maintain_order="left")[NODE]

    def _replace(self, nodes: pl.DataFrame, pairs: list[tuple[str, str]]) -> None:
        self.batches.append(Batch(REPLACING, nodes.select(NODE)))
        for place, (term, root) in enumerate(pairs, 1):
            self._link_paths(nodes, place, term, root)

    def _link_paths(self, nodes: pl.DataFrame, place: int, term: str, root: str) -> None:
        moved = nodes.filter(pl.col(term) != pl.col(root))
        self._link(moved[NODE], place, PATH, moved.select(c0=term, c1=root, step=pl.lit(1, pl.Int32)))

    def _follow(self, paths: pl.DataFrame) -> None:
        links = paths.select(NODE, term="c0", end="c1").join(self._merged(paths["c0"]), on=TERM)
        facts = self._stored(TRIPLE, links.select(columns(3))).rename({NODE: PREMISE})
        self._edges.append(links.join(facts, on=columns(3)).select(NODE, _FIRST, PREMISE))
        self._link_paths(links, 1, PARENT, "end")

    def _merged(self, terms: pl.Series) -> pl.DataFrame:
        """The forest's rows for these terms."""
        assert self._forest is not None
        wanted = self._engine.load(terms.to_frame(TERM))
        return self._engine.collect(self._forest.among(TERM, wanted, len(terms)))

    def _chunk(self, frame: pl.DataFrame) -> Chunk | None:
        return chunk_of(self._engine, self._engine.load(frame))


def _stored_atoms(rule: Rule) -> list[int]:
    return [index for index, atom in enumerate(rule.body) if atom.relation not in RELATIONS]


def _instance(atom: Atom) -> list[pl.Expr]:
    return [
        (pl.col(name_of(term)) if is_variable(term) else pl.lit(term, pl.Int32)).alias(column(position))
        for position, term in enumerate(atom.terms)
    ]
