"""One offline page for a person who must decide whether to trust a run."""
