"""Named-entity recognition by a model, by its name on the Hugging Face hub or from a folder."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from kgweld.errors import InputError
from kgweld.extras import require
from kgweld.sparse.keys import paired
from kgweld.text.prose.markup import FILLER
from kgweld.text.prose.tokens import Tokens

# For each text, the `start`, `end` and probability of each name in it.
Recogniser = Callable[[Sequence[str]], Sequence[Sequence[tuple[int, int, float]]]]

BATCH = 32


def load_recogniser(name: str) -> Recogniser:
    require("text", "Named-entity recognition")
    from transformers import pipeline

    try:
        model = pipeline("token-classification", name, aggregation_strategy="first", trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"the model {name!r} could not be loaded: {str(error).splitlines()[0]}",
            remedy="Give a token-classification model by its name on the hub, or a folder that holds one.",
        ) from error

    def recognise(texts: Sequence[str]) -> list[list[tuple[int, int, float]]]:
        found = model(list(texts), batch_size=BATCH)
        return [
            [(int(name["start"]), int(name["end"]), float(name["score"])) for name in names]
            for names in found
        ]

    return recognise


def recognised_in(tokens: Tokens, recogniser: Recogniser) -> pl.DataFrame:
    """`first`, `last` and `probability` of each name. The model reads a sentence at a time."""
    firsts = np.flatnonzero(tokens.opens)
    lasts = np.append(firsts, len(tokens))[1:] - 1
    # Sentences of like length go together, so that a batch has little padding.
    order = np.argsort(lasts - firsts, kind="stable")
    firsts, lasts = firsts[order], lasts[order]
    passages, starts = tokens.passages[tokens.passage[firsts]], tokens.starts[firsts]
    sentences = passages.select(
        pl.col("text").str.slice(pl.Series(starts) - pl.col("offset"), pl.Series(tokens.ends[lasts] - starts))
    )
    found = recogniser(sentences.to_series().str.replace_all(FILLER, " ", literal=True).to_list())
    rows = [(sentence, *name) for sentence, names in enumerate(found) for name in names]
    names = pl.DataFrame(
        rows, {"at": pl.Int64, "start": pl.Int64, "end": pl.Int64, "probability": pl.Float64}, orient="row"
    )
    at = names["at"].to_numpy()
    start, end = (
        paired(tokens.passage[firsts[at]], starts[at] + names[side].to_numpy()) for side in ("start", "end")
    )
    first = np.searchsorted(paired(tokens.passage, tokens.ends), start, "right")
    last = np.searchsorted(paired(tokens.passage, tokens.starts), end) - 1
    return pl.DataFrame({"first": first, "last": last, "probability": names["probability"]}).filter(
        first <= last
    )
