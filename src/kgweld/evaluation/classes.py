"""Scoring embeddings by how well a linear classifier tells entities' classes from them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import numpy.typing as npt
import polars as pl

from kgweld.evaluation.result import Evaluation, share

Vectors = npt.NDArray[np.float32]
Classes = npt.NDArray[np.intp]
# From vectors and their classes, the classes of other vectors.
Classifier = Callable[[Vectors, Classes, Vectors], Classes]

FOLDS = 5
# The inverse strengths of the penalty to choose from, and the labelled entities that the choice looks at.
FREEDOMS, MOST_FOR_CHOOSING = (0.01, 0.1, 1.0), 2000
MOST_ITERATIONS = 1000


def score_classes(vectors: Vectors, labels: pl.DataFrame, gold: pl.DataFrame | None) -> Evaluation:
    """Learn from `labels` and score on `gold`. Without gold, cross-validate on the labels.

    Both have `entity`, `class`, and the entity's `row` in `vectors`. An entity of the gold that has no row
    counts as wrong.
    """
    labels = labels.sort("row")
    names, classes = np.unique(labels["class"].to_numpy(), return_inverse=True)
    taught = vectors[labels["row"].to_numpy()]
    if gold is None:
        asked, guesses = labels, _cross_validated(_tuned, taught, classes)
    else:
        asked = gold.sort("row", "entity")
        guesses = _tuned(taught, classes, vectors[asked["row"].fill_null(0).to_numpy()])
    guessed = pl.Series(names[guesses], dtype=pl.String)
    asked = asked.with_columns(predicted=pl.when(pl.col("row").is_not_null()).then(guessed))
    return _scored(asked, names[np.bincount(classes).argmax()], labels.height, is_folded=gold is None)


def _tuned(vectors: Vectors, classes: Classes, asked: Vectors) -> Classes:
    """Logistic regression, with the penalty that cross-validates best on what it learns from."""
    some = np.random.default_rng(0).permutation(len(classes))[:MOST_FOR_CHOOSING]

    def right(classifier: Classifier) -> int:
        return int((_cross_validated(classifier, vectors[some], classes[some]) == classes[some]).sum())

    choices = [partial(_logistic, freedom) for freedom in FREEDOMS]
    return (max(choices, key=right) if len(classes) > 1 else choices[0])(vectors, classes, asked)


def _logistic(freedom: float, vectors: Vectors, classes: Classes, asked: Vectors) -> Classes:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if (classes == classes[0]).all():
        return np.full(len(asked), classes[0])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=freedom, max_iter=MOST_ITERATIONS))
    guesses: Classes = model.fit(vectors, classes).predict(asked)
    return guesses


def _cross_validated(classifier: Classifier, vectors: Vectors, classes: Classes) -> Classes:
    """Each class is dealt out evenly among the folds, however few its members."""
    order = np.lexsort((np.random.default_rng(0).random(len(classes)), classes))
    folds, guesses = order.argsort() % FOLDS, np.empty_like(classes)
    for fold in np.unique(folds):
        held = folds == fold
        guesses[held] = classifier(vectors[~held], classes[~held], vectors[held])
    return guesses


def _scored(asked: pl.DataFrame, commonest: str, labelled: int, *, is_folded: bool) -> Evaluation:
    is_right = pl.col("class").eq_missing(pl.col("predicted"))
    errors = asked.filter(~is_right)
    # Each entity counts once for its class and once for its guess, so a class's mean is its F1.
    counted = pl.concat([asked.select(name=column, right=is_right) for column in ("class", "predicted")])
    f1 = counted.drop_nulls().group_by("name").agg(pl.col("right").mean()).sort("name")["right"]
    figures = {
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
    if figures["unseen"]:
        lines.append(f"{figures['unseen']:,} of them are unknown to the model, and count as wrong.")
    error = pl.when(pl.col("row").is_null()).then(pl.lit("unseen")).otherwise(pl.lit("misclassified"))
    return Evaluation(
        "classes", figures, errors.select("entity", "class", "predicted", error=error), tuple(lines)
    )
