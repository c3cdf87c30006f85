"""The facts that users see: under all their names, valid as RDF, and without what is true of anything."""

from collections.abc import Iterator, Sequence

import narwhals as nw
import polars as pl

from kgweld.engines import Table, union
from kgweld.engines.packing import sorted_difference
from kgweld.graph import Kind
from kgweld.graph.records import W3C
from kgweld.graph.vocabulary import OWL, RDFS, SAME_AS, SUB_CLASS, SUB_PROPERTY, TYPE
from kgweld.reasoning.datalog.compiling import is_schema_class, is_schema_predicate
from kgweld.reasoning.datalog.rules import TRIPLE, Atom, Rule
from kgweld.reasoning.explanation.derivations import Derivations
from kgweld.reasoning.facts.store import STEP, columns
from kgweld.reasoning.facts.terms import Terms, decode
from kgweld.reasoning.materialisation.equality import ROOT, TERM
from kgweld.reasoning.materialisation.fixpoint import Fixpoint

POSITIONS = ("subject", "predicate", "object")
BATCH = 100_000
_KEY = columns(3)
_SUBJECT, _PREDICATE, _OBJECT = map(pl.col, _KEY)
_REFLEXIVE = (SAME_AS, SUB_CLASS, SUB_PROPERTY, OWL + "equivalentClass", OWL + "equivalentProperty")
_CLASSING = (TYPE, SUB_CLASS, RDFS + "domain", RDFS + "range")
_TOPS, _BOTTOM = (OWL + "Thing", RDFS + "Resource"), OWL + "Nothing"
_EQUALITY = Rule(Atom(TRIPLE, ()), name="eq-rep")


class Vocabulary:
    """Tests on triples of codes."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        iris = sorted({*_REFLEXIVE, *_CLASSING, *_TOPS, _BOTTOM})
        self._codes = dict(zip(iris, terms.constants([f"<{iri}>" for iri in iris]), strict=True))

    def is_trivial(self) -> pl.Expr:
        return (
            (self._is(_PREDICATE, *_REFLEXIVE) & (_SUBJECT == _OBJECT))
            | (self._is(_PREDICATE, *_CLASSING) & self._is(_OBJECT, *_TOPS))
            | (self._is(_PREDICATE, SUB_CLASS) & self._is(_SUBJECT, _BOTTOM))
        )

    def is_shown(self, has_blank_predicate: pl.Expr, *, axioms: bool) -> pl.Expr:
        is_valid = (_SUBJECT >= 0) & (_PREDICATE >= 0) & ~has_blank_predicate
        return (is_valid if axioms else is_valid & ~self.is_trivial()) | ~pl.col("inferred")

    def leaves(self, derivations: Derivations, nodes: pl.Series) -> pl.DataFrame:
        """`fact`, a place in `nodes`; each asserted triple that it rests on; whether that is an `axiom`."""
        return derivations.leaves(nodes).select(
            pl.col("root").alias("fact"), *decoded(), axiom=self.is_axiom()
        )

    def is_axiom(self) -> pl.Expr:
        texts = self.terms.frame["text"]
        standard = {code: f"<{texts[code]}>" for code in texts.str.starts_with(W3C).arg_true()}
        predicates = [code for code, term in standard.items() if is_schema_predicate(term)]
        classes = [code for code, term in standard.items() if is_schema_class(term)]
        return _PREDICATE.is_in(predicates) | (self._is(_PREDICATE, TYPE) & _OBJECT.is_in(classes))

    def _is(self, position: pl.Expr, *iris: str) -> pl.Expr:
        return position.is_in([self._codes[iri] for iri in iris])


def decoded() -> Iterator[pl.Expr]:
    return (decode(pl.col(name)).alias(position) for name, position in zip(_KEY, POSITIONS, strict=True))


def spelled_batches(facts: pl.DataFrame, terms: Terms) -> Iterator[pl.DataFrame]:
    """Triples of ids as N-Triples terms, in the order of their ids. Each term is spelled once."""
    spellings = terms.spell(pl.int_range(terms.frame.height, dtype=pl.Int32, eager=True)).rechunk()
    ordered = sorted_difference(facts.select(POSITIONS))
    for batch in (facts.sort(POSITIONS) if ordered is None else ordered).iter_slices(BATCH):
        yield pl.DataFrame(spellings.gather(batch[name]).alias(name) for name in POSITIONS)


def shown(
    state: Fixpoint, vocabulary: Vocabulary, pattern: Sequence[int | None], *, axioms: bool
) -> pl.DataFrame:
    facts = state.engine.collect(held_facts(state, pattern))
    predicates = facts["c1"].unique()
    predicates = predicates.filter(predicates >= 0)
    blanks = predicates.filter(vocabulary.terms.frame["kind"].gather(predicates) == Kind.BLANK)
    is_shown = vocabulary.is_shown(_PREDICATE.is_in(blanks.implode()), axioms=axioms)
    return facts.filter(is_shown).select(*decoded(), "inferred")


def held_facts(state: Fixpoint, pattern: Sequence[int | None] = (None, None, None)) -> Table:
    """The triples of codes under all their names, and whether each is `inferred`."""
    engine, forest = state.engine, state.equalities.forest
    fixed = {name: code for name, code in zip(_KEY, pattern, strict=True) if code is not None}
    stored = fixed
    if forest and fixed:
        moved = forest.table.filter(nw.col(TERM).is_in(list(fixed.values()))).select(TERM, ROOT)
        roots = dict(engine.collect(moved).iter_rows())
        stored = {name: roots.get(code, code) for name, code in fixed.items()}
    if not state.live[TRIPLE]:
        return engine.load(pl.DataFrame(schema={**dict.fromkeys(_KEY, pl.Int32), "inferred": pl.Boolean}))
    table = _having(union([chunk.rows() for chunk in state.live[TRIPLE]]), stored)
    if not forest:
        return table.select(*_KEY, inferred=nw.col(STEP) > 0)
    names = union(
        [forest.table.select(ROOT, TERM), forest.table.select(ROOT, **{TERM: nw.col(ROOT)}).unique()]
    )
    _check_size(state, table, names)
    for name in _KEY:
        table = table.join(names.rename({ROOT: name}), on=name, how="left")
        is_other = ~nw.col(TERM).is_null() & (nw.col(TERM) != nw.col(name))
        step = nw.when(is_other).then(nw.lit(1, nw.Int32)).otherwise(nw.col(STEP))
        table = table.with_columns(nw.coalesce(TERM, name).alias(name), step.alias(STEP)).drop(TERM)
        table = _having(table, {name: fixed[name]} if name in fixed else {})
    retired = union([chunk.rows().filter(nw.col(STEP) == 0).select(_KEY) for chunk in state.retired[TRIPLE]])
    table = table.join(retired.with_columns(stated=nw.lit(0, nw.Int32)), on=_KEY, how="left")
    return table.select(*_KEY, inferred=nw.coalesce("stated", STEP) > 0)


def _having(table: Table, fixed: dict[str, int]) -> Table:
    return table.filter(*(nw.col(name) == code for name, code in fixed.items())) if fixed else table


def _check_size(state: Fixpoint, table: Table, names: Table) -> None:
    """A group of n names has n × n owl:sameAs facts, so spelling them all out can pass the limit."""
    sizes = names.group_by(ROOT).agg(nw.len().cast(nw.Float64).alias("size"))
    for name in _KEY:
        table = table.join(sizes.rename({ROOT: name, "size": f"size_{name}"}), on=name, how="left")
    first, second, third = (nw.col(f"size_{name}").fill_null(1.0) for name in _KEY)
    if (state.engine.collect(table.select((first * second * third).sum())).item() or 0) > state.joiner.limit:
        largest = int(state.engine.collect(sizes.select(nw.col("size").max())).item())
        raise state.too_large(
            _EQUALITY, f"{largest:,} things are all the same: check the links and keys that join them"
        )
