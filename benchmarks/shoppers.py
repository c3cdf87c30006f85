"""Generated feedback, for the parts of recommenders that no public data here exercises."""

from pathlib import Path

import numpy as np
import polars as pl

from kgweld.learn.dataset import TRIPLE

Case = tuple[dict[str, pl.DataFrame], list]
STYLES = 4
FILLERS = [f"word{number}" for number in range(100)]


def described(style: int, random: np.random.Generator) -> str:
    """Two of a style's five words, among eight that mean nothing."""
    telling = [f"style{style}term{number}" for number in random.choice(5, 2, replace=False)]
    return " ".join(random.permutation([*telling, *random.choice(FILLERS, 8)]))


def drawn(logits: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """For each row, `count` columns from its softmax, without replacement."""
    return np.argsort(-logits - random.gumbel(size=logits.shape), 1)[:, :count]


def last_held_out(chosen: np.ndarray, relation: str, others: list[tuple]) -> dict[str, pl.DataFrame]:
    """Each user's last choice is for validation or for the test, by turns."""
    rows = [(f"user{user}", relation, f"item{item}", at) for (user, at), item in np.ndenumerate(chosen)]
    facts = pl.DataFrame(rows + [(*fact, None) for fact in others], [*TRIPLE, "time"], orient="row")
    is_last = pl.col("time").eq_missing(chosen.shape[1] - 1)
    last = facts.filter(is_last).select(TRIPLE)
    return {"train": facts.filter(~is_last), "valid": last[::2], "test": last[1::2]}


def shop(folder: Path, users: int = 600, items: int = 1500, bought: int = 6) -> Case:
    """An item has a brand, a style that its text tells, and a colour that its picture shows.

    A user favours one of each.
    """
    from PIL import Image

    random = np.random.default_rng(0)
    traits, tastes = (random.integers(STYLES, size=(count, 3)) for count in (items, users))
    colours = random.integers(256, size=(STYLES, 3))
    for item, colour in enumerate(traits[:, 2]):
        pixels, (x, y) = random.integers(96, 160, (32, 32, 3), np.uint8), random.integers(12, size=2)
        pixels[x : x + 20, y : y + 20] = colours[colour]
        Image.fromarray(pixels).save(folder / f"item{item}.png")
    things = [
        (f"item{item}", described(style, random), f"item{item}.png")
        for item, style in enumerate(traits[:, 1])
    ]
    pl.DataFrame(things, ["id", "description", "picture"], orient="row").write_csv(folder / "items.csv")
    brands = [(f"item{item}", "brand", f"brand{brand}") for item, brand in enumerate(traits[:, 0])]
    chosen = drawn(3.0 * (tastes[:, None] == traits).sum(2), bought, random)
    return last_held_out(chosen, "bought", brands), [folder / "items.csv"]


def tours(users: int = 800, places: int = 600, visits: int = 7) -> Case:
    """A place has a style that its text tells, and a district.

    A user keeps to one district, and goes on to a place of the next style after the last one's.
    """
    random = np.random.default_rng(0)
    (styles, districts), homes = (
        random.integers(STYLES, size=(2, places)),
        random.integers(STYLES, size=users),
    )
    steps = random.integers(STYLES, size=users)[:, None] + np.arange(visits)
    logits, chosen = 4.0 * (homes[:, None] == districts), np.empty((users, visits), int)
    for at in range(visits):
        chosen[:, at] = drawn(logits + 4.0 * (steps[:, [at]] % STYLES == styles), 1, random)[:, 0]
        logits[np.arange(users), chosen[:, at]] = -np.inf
    things = [(f"item{place}", described(style, random)) for place, style in enumerate(styles)]
    lying = [(f"item{place}", "in", f"district{district}") for place, district in enumerate(districts)]
    return last_held_out(chosen, "visited", lying), [
        pl.DataFrame(things, ["id", "description"], orient="row")
    ]
