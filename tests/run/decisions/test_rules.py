import itertools
import random

import polars as pl
import pytest

import kgweld
from kgweld.errors import InputError

NEVER, ALWAYS = '[[never_merge]]\nkey = ["tax", "c:vat"]\n', '[[always_merge]]\nkey = ["code"]\n'


def firms(seed):
    """Three sources of the same firms. Some tax ids are wrong or missing, and codes are shared at random."""
    rng = random.Random(seed)
    names = ["".join(rng.choices("abcdefghijklmnop", k=14)) for _ in range(40)]

    def source(tax):
        taxes = [rng.choice([f"T{n}X", f"t{n}x", f"T{n + 500}X", None, "n/a"]) for n in range(40)]
        codes = [rng.choice([None, None, None, f"K{rng.randrange(12)}Z"]) for _ in names]
        return pl.DataFrame(
            {"id": range(40), "name": names, "town": [n[::-1] for n in names], tax: taxes, "code": codes}
        )

    return {"a": source("tax"), "b": source("tax"), "c": source("vat")}


def with_entities(sources, result):
    rows = [t.rename({"vat": "tax"}, strict=False).with_columns(source=pl.lit(s)) for s, t in sources.items()]
    rows = pl.concat(rows).with_columns(
        pl.col("id").cast(str), pl.col("tax").str.to_uppercase().replace("N/A", None)
    )
    return rows.join(result.clusters, on=["source", "id"])


@pytest.mark.parametrize(("seed", "config"), [(0, NEVER), (1, NEVER + ALWAYS)])
def test_no_entity_holds_two_tax_ids_even_by_way_of_a_record_without_one(write, seed, config):
    sources = firms(seed)
    rows = with_entities(sources, kgweld.align(sources, config=write("c.toml", config)))
    taxes = dict(rows.group_by("entity").agg(pl.col("tax").drop_nulls().unique()).rows())
    assert max(map(len, taxes.values())) == 1 and len(taxes) < 70
    for entities in rows.drop_nulls("code").group_by("code").agg(pl.col("entity").unique())["entity"]:
        for one, other in itertools.combinations(entities if ALWAYS in config else [], 2):
            assert taxes[one] and taxes[other] and taxes[one] != taxes[other]


def test_a_decision_outranks_both_rules_and_the_config_reads_back(write, tmp_path, together):
    sources = {
        "a": pl.DataFrame(
            {"id": ["p", "q"], "name": ["Acme", "Bolt"], "tax": ["0071", "0072"], "code": ["K1", "K2"]}
        ),
        "c": pl.DataFrame(
            {"id": ["r", "s"], "name": ["Acme", "Zinc"], "vat": [99, 72], "code": ["K3", "K2"]}
        ),
    }
    run = tmp_path / "run"
    result = kgweld.fuse(sources, run, config=write("c.toml", NEVER + ALWAYS))
    assert together(result, "a:q", "c:s") and not together(result, "a:p", "c:r")
    assert NEVER in result.config and ALWAYS in result.config
    assert "always merges" in kgweld.explain(run, "a:q", "c:s").summary()
    kgweld.decide(run, same=("a:p", "c:r"), different=("a:q", "c:s"))
    result = kgweld.fuse(sources, run, config=write("again.toml", result.config))
    assert together(result, "a:p", "c:r") and not together(result, "a:q", "c:s")


def test_a_key_of_two_parts_needs_both(write, together):
    people = pl.DataFrame(
        {"id": list("pqr"), "code": ["7A"] * 3, "land": ["SE", "SE", "DK"], "name": ["Al", "Bo", "Cy"]}
    )
    result = kgweld.align({"a": people}, config=write("c.toml", ALWAYS + 'and_key = ["land"]'))
    assert together(result, "a:p", "a:q") and not together(result, "a:p", "a:r")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            '[[never_merge]]\nkey = ["taxx"]',
            'c.toml: no source has a column "taxx" for never_merge #1.\nDid you mean "tax"',
        ),
        ("[[never_merge]]\nkey = []", "key names no column"),
        ('[[never_merge]]\nkey = "tax"', "must be a list of text"),
        ('[never_merge]\nkey = ["tax"]', r"as in \[\[never_merge\]\]"),
        (ALWAYS + "most_records = 2", "would make one entity of .* records, which all have"),
    ],
)
def test_a_bad_rule_is_named(write, config, message):
    with pytest.raises(InputError, match=message):
        kgweld.align(firms(0), config=write("c.toml", config))
