"""For `train`: which side information a model gets, also from the models that it starts from or blends."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kgweld.errors import UsageError
from kgweld.learn.catalogue import model_class
from kgweld.learn.dataset import Dataset
from kgweld.learn.models.ensemble import Ensemble
from kgweld.learn.side.statements import IMAGES, TEXTS, Side
from kgweld.learn.trained import Trained

# What each of `Dataset.features` is made from.
_ORIGINS = {"text": TEXTS, "image": {IMAGES}, "pixels": {IMAGES}}


def kinds_read(name: str, settings: Mapping[str, object], earlier: Trained | None) -> frozenset[str]:
    """By a model, or by the members of an ensemble."""
    members = settings.get("members") or (earlier and getattr(earlier.predictor.settings, "members", ""))
    names = str(members).split(",") if members and model_class(name) is Ensemble else [name]
    return frozenset().union(*(model_class(own.strip()).reads for own in names))


def with_features(
    data: Dataset, kinds: frozenset[str], encoders: Mapping[str, str | None], earlier: Trained | None
) -> tuple[Dataset, list[str]]:
    """`encoders` names the `text` and the `image` model, if any. Also gives notes for the user."""
    for feature, encoder in encoders.items():
        if encoder and not kinds & _ORIGINS[feature]:
            raise UsageError(f"This model reads no {feature}s. Leave out --{feature}-model.")
        if earlier and bool(encoder) != (feature in earlier.data.features):
            raise UsageError(
                f"Give --{feature}-model as it was, or was not, given to the model to start from."
            )
    if IMAGES not in kinds and not any(encoders.values()):
        return data, []
    from kgweld.api.perceiving import perceive

    return perceive(data, pixels=IMAGES in kinds, text_model=encoders["text"], image_model=encoders["image"])


def pooled(data: Dataset, members: Sequence[Trained]) -> Dataset:
    """With the side information of all members. Each must find its own there when the ensemble is opened."""
    side = Side.gathered(*(member.data.side.rows for member in members))
    features = {name: own for member in members for name, own in member.data.features.items()}
    for number, member in enumerate(members, 1):
        kinds = kinds_read(member.name, {}, member)
        seen = {name: own for name, own in features.items() if kinds & _ORIGINS[name]}
        found = replace(member.data, side=side.only(kinds), features=seen)
        if found.whole_fingerprint != member.data.whole_fingerprint:
            raise UsageError(
                f"Member {number} has other side information than the rest. Train them all with the same."
            )
    return replace(data, side=side, features=features)
