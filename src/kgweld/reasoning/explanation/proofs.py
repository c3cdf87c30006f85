"""Proofs for people: derivations without the rules' helper relations, with terms spelled and places given."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from kgweld.reasoning.datalog.parsing import PREFIXES
from kgweld.reasoning.datalog.rules import TRIPLE, Rule
from kgweld.reasoning.explanation.derivations import NODE, PREMISE, Derivations
from kgweld.reasoning.facts.store import STEP, columns
from kgweld.reasoning.facts.terms import Terms, decode
from kgweld.reasoning.materialisation.patterns import name_of

Place = tuple[str, int | None]
MAX_PLACES = 3
MAX_INDENT = 20
_VARIABLE = re.compile(r"(\?\w+)")
_STANDARD = rf"<({'|'.join(map(re.escape, PREFIXES.values()))})(\w+)>$"
_NAMES = {iri: prefix for prefix, iri in PREFIXES.items()}


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """Why a fact holds: it is asserted at `places`, or `rule` derives it from `premises`.

    `fact` is three terms as N-Triples spells them. A contradiction has none, and `reason` says what it is.
    """

    fact: tuple[str, str, str] | None
    rule: str | None = None
    reason: str = ""
    premises: tuple["Proof", ...] = ()
    places: tuple[Place, ...] = ()

    def steps(self) -> Iterator[tuple[int, "Proof", bool]]:
        """Each step from the top down: its depth, and whether it is a repeat, whose premises are left out."""
        seen, stack = set(), [(0, self)]
        while stack:
            depth, proof = stack.pop()
            yield depth, proof, proof in seen
            if proof not in seen:
                seen.add(proof)
                stack += [(depth + 1, premise) for premise in reversed(proof.premises)]

    def statements(self) -> list["Proof"]:
        """The asserted triples that it rests on."""
        return [proof for _, proof, again in self.steps() if proof.rule is None and not again]

    def text(self) -> str:
        """A line for each fact, with its premises indented below it."""
        lines = []
        for depth, proof, again in self.steps():
            said = " ".join(map(short, proof.fact)) if proof.fact else f"Contradiction: {proof.reason}"
            why = "see above" if again and proof.premises else proof._why()
            lines.append(f"{'  ' * min(depth, MAX_INDENT)}{said}  [{why}]")
        return "\n".join(lines)

    def _why(self) -> str:
        if self.rule is not None:
            return f"{self.rule}: {self.reason}" if self.fact and self.reason else self.rule
        places = [f"{file}, line {line}" if line else file for file, line in self.places]
        more = [f"and {len(places) - MAX_PLACES:,} more"] if len(places) > MAX_PLACES else []
        return "; ".join([*places[:MAX_PLACES], *more]) or "asserted"

    def __repr__(self) -> str:
        return self.text()


def short(term: str) -> str:
    """With the standard namespaces as prefixes."""
    if "w3.org" not in term:
        return term
    return re.sub(_STANDARD, lambda match: f"{_NAMES[match[1]]}:{match[2]}", term)


def spelled(terms: Terms, codes: pl.Series) -> pl.Series:
    return terms.spell(codes.to_frame().select(decode(pl.first())).to_series())


def reasons(rule: Rule, matches: pl.DataFrame, terms: Terms) -> pl.Series:
    """The rule's reason for each match, with its variables filled in."""
    parts = [pl.repeat("", matches.height, eager=True)]
    for part in _VARIABLE.split(rule.reason or ("the rule forbids this" if rule.is_constraint else "")):
        if name_of(part) in matches:
            texts = spelled(terms, matches[name_of(part)])
            parts.append(texts.replace({text: short(text) for text in texts.unique()}))
        else:
            parts.append(pl.Series([part]))
    return pl.select(pl.concat_str(pl.lit(part) for part in parts)).to_series()


def proofs_of(
    derivations: Derivations, nodes: pl.Series, terms: Terms, locate: Callable[[pl.DataFrame], pl.DataFrame]
) -> Iterator[Proof]:
    """`locate` adds `path` and `line` to triples of codes, in a row for each place that asserts one."""
    steps: dict[int, tuple[str, str]] = {}
    for batch in derivations.batches:
        pairs = ((batch.rule.name, reason) for reason in reasons(batch.rule, batch.matches, terms))
        steps.update(zip(batch.matches[NODE], pairs, strict=True))
    premises = defaultdict[int, list[int]](list)
    for node, premise in derivations.edges.sort(NODE, "place").select(NODE, PREMISE).iter_rows():
        premises[node].append(premise)
    facts, places = {}, defaultdict[int, list[Place]](list)
    if (triples := derivations.facts.get(TRIPLE)) is not None:
        texts = zip(*(spelled(terms, triples[name]) for name in columns(3)), strict=True)
        facts = dict(zip(triples[NODE], texts, strict=True))
        for node, path, line in (
            locate(triples.filter(pl.col(STEP) == 0)).select(NODE, "path", "line").iter_rows()
        ):
            places[node].append((path, line))
    builder = _Builder(facts, steps, premises, places, {})
    return map(builder.proof, nodes)


@dataclass
class _Builder:
    facts: Mapping[int, tuple[str, str, str]]
    steps: Mapping[int, tuple[str, str]]
    premises: Mapping[int, list[int]]
    places: Mapping[int, list[Place]]
    built: dict[int, Proof]

    def proof(self, root: int) -> Proof:
        """Without recursion, as a proof may be thousands of steps deep."""
        stack = [root]
        while stack:
            node = stack[-1]
            own = [] if node in self.built else self._triples_below(node)
            if missing := [premise for premise in own if premise not in self.built]:
                stack += missing
            elif stack.pop() not in self.built:
                rule, reason = self.steps.get(node, (None, ""))
                premises = tuple(self.built[premise] for premise in own)
                places = tuple(self.places.get(node, ()))
                self.built[node] = Proof(self.facts.get(node), rule, reason, premises, places)
        return self.built[root]

    def _triples_below(self, node: int) -> list[int]:
        """A node's premises, with each fact of a helper relation replaced by its own."""
        seen: dict[int, None] = {}
        stack = self.premises.get(node, [])[::-1]
        while stack:
            if (premise := stack.pop()) not in seen:
                seen[premise] = None
                stack += [] if premise in self.facts else self.premises.get(premise, [])[::-1]
        return [premise for premise in seen if premise in self.facts]
