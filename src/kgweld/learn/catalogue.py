"""The models by name. A model's module is imported when it is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from kgweld.errors import require_among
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
    # With side information.
    "literale": Entry("informed.literale.LiteralE", "ComplEx over vectors joined with the entities' numbers"),
    "dkrl": Entry("informed.dkrl.DKRL", "TransE with encoded descriptions; ranks entities that have no fact"),
    "joint-text": Entry("informed.joint_text.JointText", "Entities and words in one space, aligned by texts"),
    "transc": Entry(
        "informed.transc.TransC", "Classes are spheres, which hold their instances and subclasses"
    ),
    "typed": Entry("informed.typed.Typed", "TransE with a projection for each class"),
    "rule-guided": Entry("informed.rule_guided.RuleGuided", "ComplEx with mined rules as soft constraints"),
    # Networks, recommenders and several modalities.
    "line": Entry("modal.line.LINE", "Network embedding by first- and second-order proximity"),
    "tadw": Entry("modal.tadw.TADW", "DeepWalk as a factorisation, with the texts' features as one factor"),
    "cane": Entry(
        "modal.cane.CANE", "Network embedding in which linked entities' texts attend to each other"
    ),
    "cke": Entry("modal.cke.CKE", "Recommends from feedback, TransR, and autoencoders of texts and images"),
    "dcpr": Entry("modal.dcpr.DCPR", "Recommends the next visit: an LSTM over visits, a CNN over texts"),
    "bigru": Entry("modal.bigru.BiGRU", "An entity's modalities as a sequence, read by a GRU with attention"),
    "dbm": Entry("modal.dbm.DBM", "An entity's modalities joined by a deep Boltzmann machine"),
    "deep-fusion": Entry("modal.deep_fusion.DeepFusion", "A tower for each modality, and then joint layers"),
    "tensor": Entry("modal.tensor.TensorFusion", "The outer product of an entity's modalities"),
    # Along paths.
    "pra": Entry(
        "walking.pra.PathRanking", "Path ranking: weighs the chances of random walks along formulas"
    ),
    "deeppath": Entry(
        "walking.deeppath.DeepPath", "An agent that knows the target finds the formulas to rank by"
    ),
    "minerva": Entry("walking.minerva.Minerva", "An LSTM walker that learns to end on the answer"),
    "diva": Entry("walking.diva.Diva", "A path finder and a CNN path reasoner, with the path as a latent"),
    "path-rnn": Entry("walking.path_rnn.PathRNN", "An RNN reads each path, and an answer's paths are pooled"),
    "pr2": Entry("walking.pr2.PR2", "A walker for each source; they cooperate by recursive reasoning"),
}


def model_class(name: str) -> "type[Predictor]":
    require_among(name, MODELS, "model")
    module, _, member = MODELS[name].home.rpartition(".")
    found: type[Predictor] = getattr(import_module(f"kgweld.learn.models.{module}"), member)
    return found


def restated(name: str, data: "Dataset", settings: Mapping[str, object], job: "Job") -> "Predictor":
    """A new model with settings that were written down."""
    kind = model_class(name)
    return kind.create(data, with_changes(kind.defaults(data, job), settings), job)
