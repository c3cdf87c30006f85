import random

import polars as pl
import pytest

import kgweld
from kgweld.conflicts import resolve_claims
from kgweld.conflicts.claims.typed import type_claims
from kgweld.errors import UsageError

TOWNS = ["Arles", "Bonn", "Cork", "Delft", "Evora", "Faro", "Graz", "Hull"]
TEAMS = ["amber", "blue", "crimson", "ochre"]
COLUMNS = ["source", "entity", "attribute", "value"]


def team(number):
    return TEAMS[number % len(TOWNS) % len(TEAMS)]


@pytest.fixture(scope="module")
def claims():
    """A team follows from the town. Of the first 40 teams, each of two sources has half wrong."""
    rows = []
    for number in range(160):
        for place, source in enumerate("ab"):
            errs = number < 40 and number // 8 % 2 == place
            rows += [
                (source, f"p{number}", "town", TOWNS[number % len(TOWNS)]),
                (source, f"p{number}", "team", team(number + errs)),
            ]
    return pl.DataFrame(rows, COLUMNS, orient="row")


@pytest.fixture(scope="module")
def resolved(claims):
    return kgweld.resolve(claims, method="graph-prior")


def wrong(truths):
    teams = truths.filter(attribute="team").select("entity", "value").rows()
    return sum(value != team(int(entity[1:])) for entity, value in teams)


def test_the_graph_settles_what_two_sources_cannot(claims, resolved):
    assert wrong(kgweld.resolve(claims).truths) >= 10
    assert wrong(resolved.truths) == 0
    assert set(resolved.truths["status"]) == {"accepted"}
    won, lost = resolved.conflicts.filter(entity="p0")["reason"]
    assert 'The graph favours it. Because town(p0, "Arles")' in won
    assert lost.endswith("The graph favours another value.")


def test_the_order_of_the_claims_changes_nothing(claims, resolved):
    again = kgweld.resolve(claims.sample(fraction=1, shuffle=True, seed=1), method="graph-prior")
    assert again.truths.equals(resolved.truths)


def test_no_candidates_own_fact_is_among_the_trusted(claims):
    third = claims.filter(source="a").with_columns(
        source=pl.lit("c"), value=pl.col("value").shift(2, fill_value="x")
    )
    fourth = claims.filter(source="b").with_columns(source=pl.lit("d"))
    asked = []

    def prior(trusted, candidates):
        assert trusted.join(candidates, on=["head", "relation"]).is_empty()
        asked.append(len(candidates) * len(trusted))
        return pl.DataFrame({"evidence": [0.0] * len(candidates)}, {"evidence": pl.Float64}).with_columns(
            reason=pl.lit("")
        )

    typed = type_claims(pl.concat([claims, third, fourth]))[0]
    silent = resolve_claims(typed, method="graph-prior", prior=prior).truths
    assert len(asked) > 1 and all(asked)
    assert silent["value"].equals(resolve_claims(typed).truths["value"])


def test_a_prior_that_the_sources_keep_contradicting_loses_its_say():
    chance = random.Random(0)
    rows = [
        (source, f"p{number}", "team", "right" if chance.random() < 0.8 else f"wrong{chance.randrange(2)}x")
        for number in range(300)
        for source in "abc"
    ]
    typed = type_claims(pl.DataFrame(rows, COLUMNS, orient="row"))[0]

    def prior(_, candidates):
        return candidates.select(evidence=4.0 - 8 * (pl.col("tail") == '"right"'), reason=pl.lit(""))

    misled, plain = resolve_claims(typed, method="graph-prior", prior=prior), resolve_claims(typed)
    assert (misled.truths["value"] == "right").sum() >= (plain.truths["value"] == "right").sum() - 10


def test_the_stage_asks_for_its_prior(claims):
    with pytest.raises(UsageError, match="needs a prior"):
        resolve_claims(type_claims(claims)[0], method="graph-prior")


def test_fuse_takes_the_method_from_its_config(claims, tmp_path):
    base = "http://example.org/"
    line = pl.format(f'<{base}{{}}> <{base}{{}}> "{{}}" .', "entity", "attribute", "value")
    for source in "ab":
        (tmp_path / f"{source}.nt").write_text(
            "\n".join(claims.filter(source=source).select(line).to_series())
        )
    config = tmp_path / "settings.toml"
    config.write_text('[conflicts]\nmethod = "graph-prior"\n')
    fused = kgweld.fuse([tmp_path / "a.nt", tmp_path / "b.nt"], tmp_path / "run", config=config)
    accepted = fused.facts.filter(pl.col("property").str.ends_with("team"), status="accepted")
    assert accepted["id"].n_unique() == 160
    assert all(
        value == team(int(own.removeprefix(base + "p"))) for own, value in accepted["id", "value"].rows()
    )
    assert 'method = "graph-prior"' in (tmp_path / "run" / "kgweld.toml").read_text()
