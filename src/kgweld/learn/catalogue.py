"""The models by name. A model's module is imported when it is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from kgweld.errors import UsageError
from kgweld.learn.listing import informed, modal, walking
from kgweld.learn.settings import with_changes

if TYPE_CHECKING:
    from kgweld.learn.dataset import Dataset
    from kgweld.learn.job import Job
    from kgweld.learn.predictor import Predictor


class Entry(NamedTuple):
    home: str
    description: str


DEFAULT_MODEL = "complex"
MODELS = {
    "complex": Entry("complex.ComplEx", "Complex bilinear scores, with N3 and relation prediction"),
    "distmult": Entry("distmult.DistMult", "Diagonal bilinear scores"),
    "transe": Entry("transe.TransE", "A relation is a translation"),
    "rotate": Entry("rotate.RotatE", "A relation is a rotation in complex space"),
    "conve": Entry("conve.ConvE", "A convolution over the stacked head and relation"),
    "transr": Entry("transr.TransR", "A translation in a space of each relation's own"),
    "ptranse": Entry("ptranse.PTransE", "Translations that also compose along relation paths"),
    "convkb": Entry("convkb.ConvKB", "A convolution over the whole triple"),
    "rgcn": Entry("rgcn.RGCN", "Relational graph convolutions"),
    "kbgat": Entry("kbgat.KBGAT", "Attention over each entity's triples, with a ConvKB decoder"),
    "fessi": Entry("fessi.FESSI", "Hybrid attention and R-GCN, weighted together, with a ConvKB decoder"),
    "three-branch": Entry("three_branch.ThreeBranch", "Linked branches for head, relation and tail"),
    "pseudo-siamese": Entry("pseudo_siamese.PseudoSiamese", "Unshared towers for a query and its answer"),
    "subgraph-rnn": Entry("subgraph_rnn.SubgraphRNN", "Multi-hop sequences drawn close to their triple"),
    "subgraph-proximity": Entry(
        "subgraph_proximity.SubgraphProximity", "A dilated RNN, with attention across sequences"
    ),
    "rules": Entry("rules.Rules", "Horn rules with confidences; each prediction names its rule"),
    "propagation": Entry("propagation.Propagation", "Messages passed outward from the query, with pruning"),
    "ensemble": Entry("ensemble.Ensemble", "A blend of models for each relation, fitted on validation"),
    **{name: Entry(*own) for name, own in (informed.LISTED | modal.LISTED | walking.LISTED).items()},
}


def model_class(name: str) -> "type[Predictor]":
    if name not in MODELS:
        raise UsageError(f'There is no model "{name}". Use one of: {", ".join(MODELS)}.')
    module, _, member = MODELS[name].home.rpartition(".")
    found: type[Predictor] = getattr(import_module(f"kgweld.learn.models.{module}"), member)
    return found


def restated(name: str, data: "Dataset", settings: Mapping[str, object], job: "Job") -> "Predictor":
    """A new model with settings that were written down."""
    kind = model_class(name)
    return kind.create(data, with_changes(kind.defaults(data, job), settings), job)
