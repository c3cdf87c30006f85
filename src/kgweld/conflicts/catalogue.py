"""The methods of conflict resolution, by name. Each is the function `estimate` of a module in `methods`."""

GRAPH_PRIOR = "graph-prior"
METHODS = {
    "weld": "The default: trust per source and attribute, copy detection, and support between close values",
    "vote": "One vote per source, on normalised values",
    "bayes": "Posterior of each value from learned source accuracies and value priors",
    "dempster-shafer": "Belief and plausibility by Dempster's rule, with sources discounted by reliability",
    "fuzzy": "Fuzzy rules over memberships for support, trust and closeness to the other values",
    GRAPH_PRIOR: "The default, fused with what rules learned from the undisputed facts say of each value",
    "truthfinder": "Source trust and value confidence computed from each other (Yin, Han and Yu 2008)",
}
