"""Scoring embeddings by how well a linear classifier tells entities' classes from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import numpy.typing as npt
import polars as pl

from kgweld.evaluation.multi_source import likeness, mixtures, widened
from kgweld.evaluation.result import Evaluation, share
from kgweld.sparse.arrays import Floats, Ints, Mask

DEFAULT_CLASSIFIER, MULTI_SOURCE = "logistic", "multi-source"
CLASSIFIERS = {
    DEFAULT_CLASSIFIER: "One logistic regression over a model's embeddings",
    MULTI_SOURCE: "A shared classifier plus one for each source, coupled by how alike the sources are",
}

FOLDS = 5
# The inverse strengths of the penalty to choose from, and the labelled entities that the choice looks at.
FREEDOMS, MOST_FOR_CHOOSING = (0.01, 0.1, 1.0), 2000
COUPLING = 10.0
MOST_ITERATIONS = 1000


@dataclass(frozen=True)
class Points:
    """The vectors of entities, and the number of each one's source."""

    vectors: Floats
    sources: Ints

    def __getitem__(self, index: Ints | Mask) -> "Points":
        return Points(self.vectors[index], self.sources[index])


Classes = npt.NDArray[np.intp]
# From points and their classes, the classes of other points.
Classifier = Callable[[Points, Classes, Points], Classes]


def score_classes(
    vectors: Floats, labels: pl.DataFrame, gold: pl.DataFrame | None, coupling: float = COUPLING
) -> Evaluation:
    """Learn from `labels` and score on `gold`. Without gold, cross-validate on the labels.

    Both have `entity`, `class`, `source`, and the entity's `row` in `vectors`. An entity of the gold that has
    no row counts as wrong. With several sources, the classifier is `multi_source`.
    """
    labels = labels.sort("row")
    asked = labels if gold is None else gold.sort("row", "entity")
    names, classes = np.unique(labels["class"].to_numpy(), return_inverse=True)
    both = pl.concat([labels, asked])
    sources = both["source"].rank("dense").to_numpy().astype(np.intp) - 1
    points = Points(vectors[both["row"].fill_null(0).to_numpy()], sources)
    is_taught = np.arange(both.height) < labels.height
    tuned = partial(_tuned, [partial(_logistic, freedom, coupling) for freedom in FREEDOMS])
    if gold is None:
        guesses = _cross_validated(tuned, points[is_taught], classes)
    else:
        guesses = tuned(points[is_taught], classes, points[~is_taught])
    guessed = pl.Series(names[guesses], dtype=pl.String)
    asked = asked.with_columns(predicted=pl.when(pl.col("row").is_not_null()).then(guessed))
    return _scored(asked, names[np.bincount(classes).argmax()], labels.height, is_folded=gold is None)


def _tuned(choices: Sequence[Classifier], taught: Points, classes: Classes, asked: Points) -> Classes:
    """With the choice that cross-validates best on what it learns from."""
    some = np.random.default_rng(0).permutation(len(classes))[:MOST_FOR_CHOOSING]

    def right(classifier: Classifier) -> int:
        return int((_cross_validated(classifier, taught[some], classes[some]) == classes[some]).sum())

    return (max(choices, key=right) if len(classes) > 1 else choices[0])(taught, classes, asked)


def _logistic(freedom: float, coupling: float, taught: Points, classes: Classes, asked: Points) -> Classes:
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    if (classes == classes[0]).all():
        return np.full(len(asked.vectors), classes[0])
    scaler = StandardScaler().fit(taught.vectors)
    known, unknown = scaler.transform(taught.vectors), scaler.transform(asked.vectors)
    if last := max(taught.sources.max(), asked.sources.max()):
        mixes = mixtures(likeness(known, classes, taught.sources, last + 1), coupling)
        known, unknown = widened(known, mixes[taught.sources]), widened(unknown, mixes[asked.sources])
    model = LogisticRegression(C=freedom, max_iter=MOST_ITERATIONS)
    guesses: Classes = model.fit(known, classes).predict(unknown)
    return guesses


def _cross_validated(classifier: Classifier, points: Points, classes: Classes) -> Classes:
    """Each class is dealt out evenly among the folds, however few its members."""
    order = np.lexsort((np.random.default_rng(0).random(len(classes)), points.sources, classes))
    folds, guesses = order.argsort() % FOLDS, np.empty_like(classes)
    for fold in np.unique(folds):
        held = folds == fold
        guesses[held] = classifier(points[~held], classes[~held], points[held])
    return guesses


def _scored(asked: pl.DataFrame, commonest: str, labelled: int, *, is_folded: bool) -> Evaluation:
    is_right = pl.col("class").eq_missing(pl.col("predicted"))
    errors = asked.filter(~is_right)
    # Each entity counts once for its class and once for its guess, so a class's mean is its F1.
    counted = pl.concat([asked.select(name=column, right=is_right) for column in ("class", "predicted")])
    f1 = counted.drop_nulls().group_by("name").agg(pl.col("right").mean()).sort("name")["right"]
    figures: dict[str, object] = {
        "accuracy": share(asked.height - errors.height, asked.height),
        "macro_f1": share(float(f1.sum()), len(f1)),
        "majority": share(int((asked["class"] == commonest).sum()), asked.height),
        "entities": asked.height,
        "labelled": labelled,
        "unseen": asked["row"].null_count(),
    }
    how = f"by {FOLDS}-fold cross-validation" if is_folded else f"after learning from {labelled:,} others"
    lines = [
        "Accuracy {accuracy:.4f}, macro-F1 {macro_f1:.4f}. Always guessing the commonest class gives "
        "{majority:.4f}.".format_map(figures),
        f"Classified {asked.height:,} entities from their embeddings, {how}.",
    ]
    if asked["source"].n_unique() > 1:
        by_source = asked.group_by("source").agg(is_right.mean().round(4)).sort("source")
        figures["sources"] = dict(by_source.rows())
        lines.append(f"By source: {', '.join(f'{name} {own:.4f}' for name, own in by_source.rows())}.")
    if figures["unseen"]:
        lines.append(f"{figures['unseen']:,} of them are unknown to the model, and count as wrong.")
    error = pl.when(pl.col("row").is_null()).then(pl.lit("unseen")).otherwise(pl.lit("misclassified"))
    return Evaluation(
        "classes", figures, errors.select("entity", "class", "predicted", error=error), tuple(lines)
    )
