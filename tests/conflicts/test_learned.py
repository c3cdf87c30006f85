import polars as pl
from polars.testing import assert_frame_equal

from kgweld.conflicts import resolve_claims


def test_what_was_read_off_many_claims_judges_one_entity_alike():
    rows = []
    for n in range(30):
        lands = ("USA", "United States") if n < 5 else ("Peru", "Peru")
        sizes = (64.4, 31e9) if n == 0 else ((n + 11) * 1e9,) * 2
        peoples = (1000 + n, 1002 + n + 40 * (n == 0))
        for source, land, size, people in zip("ab", lands, sizes, peoples, strict=True):
            rows.append((source, n, "land", land, land.lower(), None, "name"))
            rows += [
                (source, n, a, f"{x}", f"{x}", x, "number") for a, x in (("size", size), ("people", people))
            ]
    columns = ["source", "entity", "attribute", "value", "key", "number", "kind"]
    claims = pl.DataFrame(rows, columns, orient="row")
    whole = resolve_claims(claims)
    alone = resolve_claims(claims.filter(entity=0), learned=whole.learned)
    assert_frame_equal(alone.claims, whole.claims.filter(entity=0))
    assert alone.claims.filter(pl.col("status") == "rejected")["value"].to_list() == ["64.4"]
    assert not any("united" in table.write_ndjson() for table in whole.learned.values())
