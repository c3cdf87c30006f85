"""The files of a model folder."""

from kgweld.run.folder.drafts import Layout

WEIGHTS = "weights.safetensors"
TRIPLES = "triples.safetensors"
TERMS = "terms.json"
HELD_OUT = "held-out.json"
SIDE, FEATURES = "side.parquet", "features.safetensors"
MODEL = Layout(
    "model", "train", "kgweld-model", 1, "model.json", (WEIGHTS, TRIPLES, TERMS, HELD_OUT, SIDE, FEATURES)
)
