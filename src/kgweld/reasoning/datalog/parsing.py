"""Read Datalog rules. The profiles are written in the same language as users' rules."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from kgweld.errors import InputError
from kgweld.formats.files import File
from kgweld.formats.rdf.ntriples import reason
from kgweld.formats.sources import require
from kgweld.graph.vocabulary import OWL, RDF, RDFS, TYPE, XSD
from kgweld.reasoning.datalog.rules import EQUAL, FALSE, ORDERINGS, TRIPLE, Atom, Rule, variables_of

PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD}
MAX_ATOMS = 64
TESTS = ("literal", "node")
_OPERATORS = ("=", "!=", *ORDERINGS)
_NAMED = r"<(?:[A-Za-z/#][^<>\s]*)?>|(?:[^\W\d_][\w\-]*)?:(?!-)(?:[\w\-%]|\\.|[.:](?=[\w%]))*"
_TOKEN = re.compile(
    rf"""(?P<space>\s+|[#%][^\n]*)
    |(?P<literal>(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')(?:@[A-Za-z0-9\-]+|\^\^(?:{_NAMED}))?
        |[+-]?\d*\.?\d+(?:[eE][+-]?\d+)?)
    |(?P<iri>{_NAMED})
    |(?P<variable>\?\w+)
    |(?P<word>@?[^\W\d][\w]*(?:-\w+)*)
    |(?P<mark>:-|[!<>]=|.)""",
    re.VERBOSE,
)
_EXAMPLE = "A rule reads: ?x ex:uncle ?z :- ?x ex:parent ?y, ?y ex:brother ?z ."


def read_rules(path: str | os.PathLike[str]) -> list[Rule]:
    """The rules of a user's file."""
    require(Path(path))
    rules = parse_rules(File(Path(path)).unicode_text(), str(path))
    if not rules:
        raise InputError("has no rules.", file=path, remedy=_EXAMPLE)
    _check_helpers(rules)
    return rules


def parse_rules(text: str, file: str | None = None) -> list[Rule]:
    """Rules without a file are kgweld's own."""
    tokens, line = [], 1
    for match in _TOKEN.finditer(re.sub(r"\r\n?", "\n", text)):
        if match.lastgroup != "space":
            tokens.append(_Token(match.lastgroup or "", match[0], line))
        line += match[0].count("\n")
    end = _Token("end", "", tokens[-1].line if tokens else line)
    return _Parser([end, *reversed(tokens)], file).rules()


@dataclass(frozen=True)
class _Token:
    kind: str
    text: str
    line: int

    def __str__(self) -> str:
        return f'"{self.text}"' if self.text else "the end of the file"


@dataclass
class _Parser:
    # The next token is the last.
    tokens: list[_Token]
    file: str | None
    prefixes: dict[str, str] = field(default_factory=lambda: dict(PREFIXES))
    label: tuple[str, str] | None = None

    def rules(self) -> list[Rule]:
        rules: list[Rule] = []
        while self.tokens[-1].kind != "end":
            if self.takes("@prefix", "PREFIX", "prefix"):
                self.prefix()
            elif self.takes("@rule"):
                name = self.expect("word", "the rule's name").text
                has_reason = self.tokens[-1].kind == "literal"
                self.label = name, self.tokens.pop().text[1:-1] if has_reason else ""
            else:
                rules += self.clause()
        return rules

    def prefix(self) -> None:
        name = self.expect("iri", "a prefix such as ex:")
        namespace = self.expect("iri", "an IRI in angle brackets")
        if not name.text.endswith(":") or not namespace.text.startswith("<"):
            raise self.error("this is no prefix.", name, "Write: @prefix ex: <http://example.org/> .")
        self.prefixes[name.text[:-1]] = self.constant(namespace)[1:-1]
        self.takes(".")

    def clause(self) -> list[Rule]:
        start = self.tokens[-1]
        heads = [Atom(FALSE, ())] if start.text == ":-" or self.takes(FALSE) else self.atoms()
        atoms = self.atoms() if self.takes(":-") else []
        if not self.takes("."):
            expected = '"," or "."' if atoms else '":-", "," or "."'
            raise self.error(f"expected {expected}, but found {self.tokens[-1]}.", self.tokens[-1])
        conditions = tuple(atom for atom in atoms if atom.relation in (*_OPERATORS, *TESTS))
        body = tuple(atom for atom in atoms if atom not in conditions)
        self.check(heads, body, conditions, start)
        name, why = self.label or (f"{Path(self.file or '').name}:{start.line}", "")
        place = (self.file, start.line) if self.file else None
        if self.file:  # In a profile, a label holds until the next.
            self.label = None
        return [Rule(head, body, conditions, name, why, place) for head in heads]

    def check(
        self, heads: list[Atom], body: tuple[Atom, ...], conditions: tuple[Atom, ...], start: _Token
    ) -> None:
        bound = variables_of(body)
        for part, atoms in (("its head", heads), ("a condition", conditions)):
            if loose := [variable for variable in variables_of(atoms) if variable not in bound]:
                raise self.error(
                    f"the rule is unsafe: {loose[0]} is in {part}, but in no pattern of its body.",
                    start,
                    "Check its spelling, or add a pattern that gives it a value.",
                )
        if any(head.relation in ("!=", *ORDERINGS, *TESTS) for head in heads):
            raise self.error("a condition cannot be a rule's head.", start, 'Move it behind ":-".')
        if not body and (conditions or heads[0].relation in (FALSE, EQUAL)):
            raise self.error("the rule has no pattern in its body.", start)
        if len(body) + len(conditions) > MAX_ATOMS:
            raise self.error(
                f"the rule's body has more than {MAX_ATOMS} parts.", start, "Split it with a helper relation."
            )

    def atoms(self) -> list[Atom]:
        atoms = [self.atom()]
        while self.takes(","):
            atoms.append(self.atom())
        return atoms

    def atom(self) -> Atom:
        token = self.tokens[-1]
        if token.text.lower() in ("not", "!", "~", "\\"):
            raise self.error(
                "a rule cannot ask that a fact be absent.",
                token,
                'To forbid a combination of facts, write "false :- ...".',
            )
        if self.takes("["):
            return self.sized(Atom(TRIPLE, self.arguments("]")), token)
        if token.kind in ("word", "iri") and self.tokens[-2].text == "(":
            return self.call(token)
        left = self.term()
        if self.tokens[-1].text in _OPERATORS:
            return Atom(self.tokens.pop().text, (left, self.term()))
        return Atom(TRIPLE, (left, self.term(), self.term()))

    def call(self, token: _Token) -> Atom:
        del self.tokens[-2:]
        terms = self.arguments(")")
        if token.kind == "word":
            # A user's helper relations are apart from the profiles'.
            is_own = self.file is None or token.text in TESTS
            return self.sized(Atom(token.text if is_own else f"{token.text}()", terms), token)
        name = self.constant(token)
        if len(terms) > 2:
            remedy = "A class takes one and a property two. A helper relation, without a prefix, takes any."
            raise self.error(f"{token} has {len(terms)} arguments.", token, remedy)
        return Atom(TRIPLE, (terms[0], name, terms[1]) if terms[1:] else (terms[0], f"<{TYPE}>", name))

    def sized(self, atom: Atom, token: _Token) -> Atom:
        size = 3 if atom.relation == TRIPLE else 1 if atom.relation in TESTS else len(atom.terms)
        if len(atom.terms) != size:
            raise self.error(f"{token} has {len(atom.terms)} arguments where it takes {size}.", token)
        return atom

    def arguments(self, closing: str) -> tuple[str, ...]:
        terms = [self.term()]
        while self.takes(","):
            terms.append(self.term())
        if not self.takes(closing):
            raise self.error(f'expected "," or "{closing}", but found {self.tokens[-1]}.', self.tokens[-1])
        return tuple(terms)

    def term(self) -> str:
        token = self.tokens.pop()
        if token.kind == "variable":
            return token.text
        if token.text == "a":
            return f"<{TYPE}>"
        if token.kind in ("iri", "literal") or token.text in ("true", "false"):
            return self.constant(token)
        remedy = f"Write a variable as ?{token.text}, and an IRI with a prefix or in angle brackets."
        problem = f"expected a variable, an IRI or a literal, but found {token}."
        raise self.error(problem, token, remedy if token.kind == "word" else _EXAMPLE)

    def constant(self, token: _Token) -> str:
        """Spell a Turtle term as N-Triples does."""
        import pyoxigraph as ox

        head = "".join(
            f"@prefix {name}: <{iri}> ." for name, iri in self.prefixes.items() if name in token.text
        )
        try:
            return str(next(iter(ox.parse(f"{head} <a:> <a:> {token.text} .", ox.RdfFormat.TURTLE))).object)
        except SyntaxError as error:
            remedy = "An IRI must be absolute, and a prefix declared: @prefix ex: <http://example.org/> ."
            raise self.error(f"{token} is not a valid term: {reason(error)}.", token, remedy) from None

    def takes(self, *texts: str) -> bool:
        return self.tokens[-1].text in texts and bool(self.tokens.pop())

    def expect(self, kind: str, what: str) -> _Token:
        if self.tokens[-1].kind != kind:
            raise self.error(f"expected {what}, but found {self.tokens[-1]}.", self.tokens[-1])
        return self.tokens.pop()

    def error(self, problem: str, token: _Token, remedy: str = _EXAMPLE) -> InputError:
        return InputError(problem, file=self.file, line=token.line, remedy=remedy)


def _check_helpers(rules: list[Rule]) -> None:
    """A helper relation that is only read, or only written, is most often a property without its prefix."""
    written = {rule.head.relation for rule in rules}
    read = {atom.relation for rule in rules for atom in rule.body}
    sizes: dict[str, int] = {}
    for rule in rules:
        file, line = rule.place or ("", None)
        for atom in (*rule.body, rule.head):
            name, problem = atom.relation, ""
            remedy = f"For a class or a property, give it a prefix: ex:{name[:-2]}(...)."
            if not name.endswith("()"):
                continue
            if name not in written:
                problem = f"no rule has the helper relation {name} in its head, so this one never applies."
            elif name not in read:
                problem = f"no rule uses the helper relation {name}, and helper relations are not written."
            elif sizes.setdefault(name, len(atom.terms)) != len(atom.terms):
                problem = f"{name} has {len(atom.terms)} arguments here, and {sizes[name]} before."
                remedy = "Give it the same number everywhere."
            if problem:
                raise InputError(problem, file=file, line=line, remedy=remedy)
