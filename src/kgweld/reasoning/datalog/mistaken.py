"""The properties in a user's rules that seem to be given in the wrong namespace."""

from collections.abc import Iterable, Iterator, Sequence

from kgweld.graph.vocabulary import local_name
from kgweld.reasoning.datalog.rules import TRIPLE, Rule, is_variable


def mistaken_properties(rules: Sequence[Rule], present: Iterable[str]) -> Iterator[str]:
    """A sentence for each that the graph lacks, though it has one of that name. Terms are as in N-Triples."""
    present = sorted(present)
    namesakes = {_name(term): term for term in present}
    settled = {*present, *(rule.head.terms[1] for rule in rules if rule.head.relation == TRIPLE)}
    for rule in rules:
        for term in (str(atom.terms[1]) for atom in rule.body if atom.relation == TRIPLE):
            if rule.place and not is_variable(term) and term not in settled and _name(term) in namesakes:
                settled.add(term)
                file, line = rule.place
                yield f"{file}, line {line}: nothing has the property {term}. Is it {namesakes[_name(term)]}?"


def _name(term: str) -> str:
    return local_name(term[1:-1]).lower()
