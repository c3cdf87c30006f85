"""Name: (home under `models`, description)."""

LISTED: dict[str, tuple[str, str]] = {
    "line": ("modal.line.LINE", "Network embedding by first- and second-order proximity"),
    "tadw": ("modal.tadw.TADW", "DeepWalk as a factorisation, with the texts' features as one factor"),
    "cane": ("modal.cane.CANE", "Network embedding in which linked entities' texts attend to each other"),
    "cke": ("modal.cke.CKE", "Recommends from feedback, TransR, and autoencoders of texts and images"),
    "dcpr": ("modal.dcpr.DCPR", "Recommends the next visit: an LSTM over visits, a CNN over texts"),
    "bigru": ("modal.bigru.BiGRU", "An entity's modalities as a sequence, read by a GRU with attention"),
    "dbm": ("modal.dbm.DBM", "An entity's modalities joined by a deep Boltzmann machine"),
    "deep-fusion": ("modal.deep_fusion.DeepFusion", "A tower for each modality, and then joint layers"),
    "tensor": ("modal.tensor.TensorFusion", "The outer product of an entity's modalities"),
}
