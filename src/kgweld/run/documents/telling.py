"""What texts said of an entity, in words."""

from collections.abc import Iterator

import polars as pl

from kgweld.report.wording import LONGEST_VALUE, inline, percent
from kgweld.run.folder.layout import EXTRACTED_FACTS

MOST_FACTS = 30
MOST_SENTENCES = 3


def from_text(extracted: pl.DataFrame) -> Iterator[str]:
    """Accepted facts first, then known ones, then those that were rejected."""
    ordered = extracted.sort("status", -pl.col("probability"), "source", "document", "sentence")
    facts = list(ordered.rows_by_key(["subject", "predicate", "object"], named=True).values())
    if facts:
        yield "\nFrom text"
    for rows in facts[:MOST_FACTS]:
        fact = rows[0]
        said = ", ".join(inline(fact[f"{part}_name"]) for part in ("subject", "predicate", "object"))
        yield f"  {said}  [{fact['status']}, {percent(fact['probability'])}]"
        for row in rows[:MOST_SENTENCES]:
            sentence = inline(row["sentence"], 3 * LONGEST_VALUE)
            yield f'      {row["source"]}: {inline(row["document"])}, "{sentence}"'
        if fact["reason"]:
            yield f"      Why: {fact['reason']}"
    if facts[MOST_FACTS:]:
        yield f"  and {len(facts) - MOST_FACTS:,} more, in {EXTRACTED_FACTS}"
