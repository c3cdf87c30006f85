"""Settle the contradictions between facts: the least trusted premise of each loses."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import polars as pl

from kgweld.conflicts import Status
from kgweld.report.wording import percent
from kgweld.run.ontology import OVERRULED, TIED
from kgweld.run.ontology.cases import LOST, Check, role
from kgweld.run.stages.rulings import RULINGS, disputed_values
from kgweld.run.stages.verdicts import Verdicts

MOST_ROUNDS = 30
# No source is taken to be infallible, or to say nothing at all.
_BELIEF = 0.05, 0.99
_KNOWN = 1000.0


@dataclass(frozen=True)
class _Case:
    """`winners` are the other facts of the proof, the least trusted first."""

    rule: str
    problem: str
    loser: int
    winners: tuple[int, ...]
    axioms: tuple[int, ...]


class Hearing:
    """A fact's weight is minus the log of the chance that all its sources are wrong."""

    def __init__(self, check: Check, verdicts: Verdicts) -> None:
        self.check, self.verdicts = check, verdicts
        self.weights: dict[int, float] = {}
        self.decided: list[_Case] = []
        self.standing = pl.DataFrame()
        self._outnumbered: set[int] = set()

    def hear(self, cases: pl.DataFrame) -> None:
        """Withdraw the losers and look again, since a contradiction may have several proofs."""
        opposed = defaultdict[int, float](float)
        restored: set[int] = set()
        for _ in range(MOST_ROUNDS):
            decided = self._decide(cases, opposed) if cases.height else []
            if not decided:
                break
            losers = {case.loser for case in decided}
            # What lost only to a fact that has now fallen gets one more chance.
            upheld = {case.loser for case in self.decided if losers.isdisjoint(case.winners)}
            back = {case.loser for case in self.decided} - upheld - restored
            restored |= back
            self.decided = [case for case in self.decided if case.loser not in back] + decided
            self.check.withdraw(sorted(losers))
            self.check.restore(sorted(back))
            cases = self.check.cases()
        self.standing = cases
        self._break_ties()

    def _break_ties(self) -> None:
        """It is no tie if the loser would contradict other facts even with its equal out of the way."""
        if ties := list(filter(self._is_tie, self.decided)):
            self.check.withdraw([case.winners[0] for case in ties])
            self.check.restore([case.loser for case in ties])
            self._outnumbered = set(self.check.cases().get_column("fact", default=[]))

    def _decide(self, cases: pl.DataFrame, opposed: defaultdict[int, float]) -> list[_Case]:
        """Those that lost to a fact wear it down, so one wrong class does not outlast many links."""
        self._weigh(cases.filter(~pl.col("axiom"))["fact"])
        disputes = cases.group_by("contradiction", "rule", "problem", maintain_order=True).agg(
            facts=pl.col("fact").filter(~pl.col("axiom")), axioms=pl.col("fact").filter("axiom")
        )
        involved = Counter(cases["fact"])

        def standing(fact: int) -> tuple[float, int, int]:
            return round(self.weights[fact] - opposed[fact], 6), -involved[fact], -fact

        proposed = []
        for _, rule, problem, facts, axioms in disputes.iter_rows():
            if facts and self.weights[(ranked := sorted(facts, key=standing))[0]] < _KNOWN:
                proposed.append(_Case(rule, problem, ranked[0], tuple(ranked[1:]), tuple(axioms)))
        decided, losers = [], set[int]()
        for case in sorted(proposed, key=lambda case: standing(case.loser)):
            if losers.isdisjoint(case.winners):
                decided.append(case)
                losers.add(case.loser)
        for winner, weight in {w: self.weights[case.loser] for case in decided for w in case.winners}.items():
            opposed[winner] += weight
        return decided

    def _weigh(self, facts: pl.Series) -> None:
        merged, verdicts = self.check.merged, self.verdicts
        overall = dict(verdicts.trust.filter(pl.col("attribute").is_null())["source", "accuracy"].iter_rows())
        accuracy = pl.Series([overall.get(source.name) for source in merged.graph.sources], dtype=pl.Float64)
        accuracy = accuracy.fill_null(strategy="mean").fill_null(0.5)
        rows = self.check.premises.backers.filter(pl.col("fact").is_in(facts.implode()))
        belief = (accuracy.gather(rows["source"]) * merged.facts["probability"].gather(rows["row"])).clip(
            *_BELIEF
        )
        weight = (
            pl.when(pl.col("row").is_in(verdicts.known.implode())).then(_KNOWN).otherwise(-(1 - belief).log())
        )
        by_source = rows.with_columns(weight=weight).group_by("fact", "source").agg(pl.max("weight"))
        self.weights |= dict(by_source.group_by("fact").agg(pl.sum("weight").round(6)).iter_rows())

    def _is_tie(self, case: _Case) -> bool:
        if not case.winners or case.loser in self._outnumbered:
            return False
        return self.weights[case.loser] == self.weights[case.winners[0]]

    def rulings(self) -> pl.DataFrame:
        """What becomes of each row of the facts that lost, or that won over another value of its property."""
        facts, said = self.check.merged.facts, self._said()
        rulings = []
        for case in self.decided:
            tied, reason, chance = self._is_tie(case), self._reason(case, said), self._chance(case)
            rulings.append(
                (case.loser, False, (Status.UNRESOLVED if tied else Status.REJECTED).value, chance, reason)
            )
            for winner in case.winners:
                is_rival = all(
                    facts[name][winner] == facts[name][case.loser] for name in ("entity", "attribute")
                )
                if is_rival or (tied and winner == case.winners[0]):
                    status = Status.UNRESOLVED if tied else Status.ACCEPTED
                    rulings.append((winner, True, status.value, 1 - chance, reason))
        table = pl.DataFrame(rulings, RULINGS, orient="row").sort("stands", maintain_order=True)
        backers = self.check.premises.backers.select("fact", "row")
        table = table.rename({"row": "fact"}).unique("fact", keep="first").join(backers, on="fact")
        return table.select(RULINGS.names()).sort("row")

    def _chance(self, case: _Case) -> float:
        """That the loser is true, given that it or the weakest winner is not."""
        if not case.winners:
            return 0.0
        own, other = (math.expm1(min(self.weights[fact], 30)) for fact in (case.loser, case.winners[0]))
        # What loses although it is trusted as much has a second fact against it.
        return own / (own + other) if own < other or self._is_tie(case) else 1 / 3

    def _reason(self, case: _Case, said: dict[int, str]) -> str:
        problem = f"By the ontology, it cannot be that {self.check.in_words(case.problem)}."
        if not case.winners:
            return problem
        loser, winner = said[case.loser], said[case.winners[0]]
        if self._is_tie(case):
            return f"{problem} {loser} is trusted as much as {winner}, which is kept as a guess."
        if self.weights[case.loser] >= self.weights[case.winners[0]]:
            return f"{problem} {loser} gives way to several facts, such as {winner}."
        return f"{problem} {loser} is trusted less than {winner}."

    def _said(self) -> dict[int, str]:
        """Each fact of a case in words, with its sources and how far they are trusted."""
        facts = sorted({fact for case in self.decided for fact in (case.loser, *case.winners[:1])})
        rows = self.check.premises.backers.filter(pl.col("fact").is_in(facts))
        shown = disputed_values(self.check.merged, rows["row"], rows["fact"])
        return {
            fact: f'"{name} {attribute} {value}" ({sources}: {percent(-math.expm1(-self.weights[fact]))})'
            for fact, name, attribute, value, sources in shown[
                "group", "name", "property", "value", "sources"
            ].rows()
        }

    def written(self) -> pl.DataFrame:
        """The statements of the cases that were decided."""
        rows = [
            (
                number,
                case.rule,
                case.problem,
                fact,
                fact in case.axioms,
                fact == case.loser,
                self._is_tie(case),
            )
            for number, case in enumerate(self.decided)
            for fact in (case.loser, *case.winners, *case.axioms)
        ]
        names = ["contradiction", "rule", "problem", "fact", "axiom", "lost", "tied"]
        cases = pl.DataFrame(rows, names, schema_overrides={"fact": pl.Int32}, orient="row").with_columns(
            outcome=pl.when("tied").then(pl.lit(TIED)).otherwise(pl.lit(OVERRULED)),
            role=pl.when("lost").then(pl.lit(LOST)).otherwise(role()),
        )
        return self.check.written(cases)
