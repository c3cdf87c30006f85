"""Name: (home under `models`, description)."""

LISTED: dict[str, tuple[str, str]] = {
    "pra": ("walking.pra.PathRanking", "Path ranking: weighs the chances of random walks along formulas"),
    "deeppath": ("walking.deeppath.DeepPath", "An agent that knows the target finds the formulas to rank by"),
    "minerva": ("walking.minerva.Minerva", "An LSTM walker that learns to end on the answer"),
    "diva": ("walking.diva.Diva", "A path finder and a CNN path reasoner, with the path as a latent"),
    "path-rnn": ("walking.path_rnn.PathRNN", "An RNN reads each path, and an answer's paths are pooled"),
    "pr2": ("walking.pr2.PR2", "A walker for each source; they cooperate by recursive reasoning"),
}
