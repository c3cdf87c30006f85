"""A classifier of subclass pairs that teaches itself, with rules to correct it.

Each round it learns from the labelled pairs and labels those that it is sure of, until its predictions
settle. A pair that a rule names stays true in every round, whatever it predicts. Terms that are each a
subclass of the other are equal.

Ours: the first labels, which need no person. They are the pairs that follow from the input alignment, from
equal names and from the rules; against them stand their reverses, the other pairs that have a matched
term, and those where one name is merely inside the other.
The classifier sees each similarity in both directions, and only candidate pairs, not all.
"""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.special import expit

from kgweld.errors import InputError
from kgweld.schema.methods.anchors import anchors_of, with_namesakes
from kgweld.schema.methods.asymmetric import SIMILARITIES, Similarities
from kgweld.schema.methods.job import Job
from kgweld.schema.methods.measure import Measure, figure, listed, scored
from kgweld.schema.methods.sets import union
from kgweld.schema.methods.subclass_rules import DIRECTED, by_rules, entailed, stated
from kgweld.schema.result import BELIEVED, PAIR
from kgweld.sparse.arrays import Floats, Ints, Mask

Classifier = Callable[[Floats], Floats]

_SURE, _CLOSE = 0.9, 0.1
# It has settled when fewer than this share of the unlabelled pairs change their prediction.
_SETTLED = 0.0005
_MOST_PAIRS = {"forest": 20_000, "svm": 4_000}
# A classifier that has seen only this many true pairs is believed by half.
_DOUBT = 4
_LITTLE = 0.25
_TREES, _SVM_SLOPE = 40, 3
_FEATURES = [f"{side}_{name}" for side in DIRECTED for name in SIMILARITIES]


def self_training(job: Job, given: pl.DataFrame, classifier: str, rounds: int, rules: bool) -> Measure:
    alignment = with_namesakes(job, given)
    known, ruled = stated(alignment), by_rules(job)
    ruled = ruled if rules else ruled.clear()
    denied = stated(given.filter(pl.col("relation").is_in(["!=", "%"])).with_columns(relation=pl.lit("=")))
    similarities = Similarities(job, anchors_of(alignment))
    compared = similarities.compare(
        union(similarities.candidates(), *map(_undirected, (known, ruled, denied)))
    )
    pairs = _labelled(job, _both_ways(compared), known, ruled, denied)
    chance = _self_train(pairs[_FEATURES].to_numpy(), pairs["label"].to_numpy(), classifier, rounds)
    # What follows from the alignment or a rule stays true, whatever the classifier makes of it.
    floor = pl.when(pl.col("entailed") | pl.col("ruled")).then(_SURE).otherwise(0)
    return listed(_mappings(job, pairs.with_columns(confidence=pl.max_horizontal(pl.Series(chance), floor))))


def _self_train(features: Floats, labels: Floats, classifier: str, rounds: int) -> Floats:
    """The chance that each row is a subclass pair. `labels` are 1, 0 or NaN, and those given never change."""
    if not ((labels == 1).any() and (labels == 0).any()):
        raise InputError(
            "The method self-training needs pairs to learn from, and the names and hierarchies give too few.",
            remedy="Give some equal and subclass pairs with --seeds, or put another method before it.",
        )
    rows = _sample(labels, _MOST_PAIRS[classifier])
    seen, labels, free = features[rows], labels[rows], np.isnan(labels[rows])
    before = None
    for _ in range(rounds):
        labelled = ~np.isnan(labels)
        predict = _fit(classifier, seen[labelled], labels[labelled])
        examples = np.count_nonzero(labels == 1)
        chance = predict(seen)
        sure, predicted = _surest(chance, ~labelled, seen.sum(axis=1)), chance[free] >= BELIEVED
        if not len(sure) or (before is not None and np.mean(predicted != before) < _SETTLED):
            break
        labels[sure], before = chance[sure].round(), predicted
    return predict(features) * examples / (examples + _DOUBT)


def _surest(chance: Floats, unlabelled: Mask, likeness: Floats) -> Ints:
    """The rows to label: those surely true, and as many of the surely false, the least alike first.

    All the false at once would shut out every kind of pair that the classifier has yet to meet.
    """
    # Few first labels leave it sure of nothing. It then goes on from its best guesses.
    bar = min(_SURE, max(BELIEVED, chance[unlabelled].max(initial=0) - _CLOSE))
    true = np.flatnonzero(unlabelled & (chance >= bar))
    false = np.flatnonzero(unlabelled & (chance <= 1 - _SURE))
    return np.append(true, false[np.lexsort([likeness[false], chance[false]])][: len(true)])


def _sample(labels: Floats, most: int) -> Ints:
    """A sample of the rows, with the first of each label among them."""
    firsts = [np.argmax(labels == label) for label in (0, 1)]
    return np.union1d(np.random.default_rng(0).permutation(len(labels))[:most], firsts)


def _fit(classifier: str, features: Floats, labels: Floats) -> Classifier:
    if classifier == "svm":
        from sklearn.svm import SVC

        machine = SVC(C=3).fit(features, labels)
        return lambda rows: expit(_SVM_SLOPE * machine.decision_function(rows))
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(_TREES, max_depth=10, random_state=0).fit(features, labels)
    return lambda rows: forest.predict_proba(rows)[:, 1]


def _undirected(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.select(left=pl.min_horizontal(DIRECTED), right=pl.max_horizontal(DIRECTED))


def _both_ways(pairs: pl.DataFrame) -> pl.DataFrame:
    def seen_from(sub: str, sup: str) -> pl.DataFrame:
        sides = ("sub", sub), ("sup", sup)
        similarities = {f"{role}_{name}": f"{side}_{name}" for role, side in sides for name in SIMILARITIES}
        return pairs.select(sub=sub, sup=sup, **similarities)

    return pl.concat([seen_from("left", "right"), seen_from("right", "left")])


def _labelled(
    job: Job, pairs: pl.DataFrame, known: pl.DataFrame, ruled: pl.DataFrame, denied: pl.DataFrame
) -> pl.DataFrame:
    """Add `entailed`, `ruled`, the rule's `reason`, and the first `label`. Row n + half is row n reversed."""
    follows = entailed(job, known, pairs).with_columns(entailed=True)
    for facts in (follows, ruled.with_columns(ruled=True), denied.with_columns(denied=True)):
        pairs = pairs.join(facts, on=DIRECTED, how="left", maintain_order="left")
    true = pl.col("entailed") | pl.col("ruled")
    # The place of a term with an equivalent is known in both hierarchies.
    equal = known.join(known, left_on=DIRECTED, right_on=DIRECTED[::-1], how="semi")["sub"]
    placed = pl.any_horizontal(pl.col(DIRECTED).is_in(equal.implode()))
    # "Book" is in "book part" as it is in "textbook", so spelling alone must not teach what a subclass is.
    inside = (pl.col("sup_string") == 1) & (pl.col("sub_string") < 1)
    misleading = inside & pl.all_horizontal(pl.col("sub_context", "sub_instances") < _LITTLE)
    label = (
        pl.when(true)
        .then(1.0)
        .when(_reversed(true) | placed | misleading | pl.col("denied"))
        .then(0.0)
        .otherwise(float("nan"))
    )
    return pairs.with_columns(pl.col("entailed", "ruled").fill_null(False)).with_columns(label=label)


def _reversed(column: pl.Expr) -> pl.Expr:
    return column.gather((pl.int_range(pl.len()) + pl.len() // 2) % pl.len())


def _mappings(job: Job, pairs: pl.DataFrame) -> pl.DataFrame:
    confidence, back = pl.col("confidence"), pl.col("back")
    both = (confidence >= BELIEVED) & (back >= BELIEVED)
    shares = ", ".join(f"{name} {{}} and {{}}" for name in SIMILARITIES)
    figures = (figure(f"{side}_{name}") for name in SIMILARITIES for side in DIRECTED)
    found = (
        pairs.with_columns(back=_reversed(confidence))
        .filter(
            (confidence > back) | ((confidence == back) & (pl.col("sub") < pl.col("sup"))), confidence > 0
        )
        .with_columns(
            left=pl.min_horizontal(DIRECTED),
            right=pl.max_horizontal(DIRECTED),
            relation=pl.when(both)
            .then(pl.lit("="))
            .when(pl.col("sub") < pl.col("sup"))
            .then(pl.lit("<"))
            .otherwise(pl.lit(">")),
            confidence=pl.when(both).then(back).otherwise(confidence),
            reason=pl.concat_str(
                pl.when(both)
                .then(pl.lit("Each is classed as a subclass of the other."))
                .when("entailed")
                .then(pl.lit("It follows from the matched terms and the hierarchies."))
                .otherwise(pl.coalesce("reason", pl.format('"{}" is classed as a subclass.', job.of("sub")))),
                pl.format(
                    f' Similarities of "{{}}" to the other, and back: {shares}.', job.of("sub"), *figures
                ),
            ),
        )
    )
    return scored(found.sort(PAIR), "structure")
