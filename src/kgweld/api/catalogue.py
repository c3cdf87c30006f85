"""`methods`: the methods that each verb knows."""

from dataclasses import dataclass

import polars as pl

DEFAULT = "weld"
_OPTIONS = {"train": "--model", "evaluate": "--classifier"}
QUERIERS = {
    "sparql": "All of SPARQL 1.1, by Oxigraph",
    "gpsense": "Triple patterns by joins of arrays, on the CPU or a GPU",
}


@dataclass(frozen=True)
class Methods:
    """`methods` has `verb`, `name`, `default` and `description`."""

    methods: pl.DataFrame

    def summary(self) -> str:
        """What the command prints."""
        width = max(map(len, self.methods["name"]))
        lines = []
        for verb, rows in self.methods.select("verb", "name", "description").rows_by_key("verb").items():
            lines += [
                f"{verb} {_OPTIONS.get(verb, '--method')}",
                *(f"  {name:<{width}}  {description}" for name, description in rows),
            ]
        return "\n".join(lines)


def methods() -> Methods:
    """List what each verb's `method` can be, `model` for `train`, and `classifier` for `evaluate`."""
    from kgweld.conflicts.catalogue import METHODS as RESOLVERS
    from kgweld.evaluation.classes import CLASSIFIERS, DEFAULT_CLASSIFIER
    from kgweld.learn.catalogue import DEFAULT_MODEL, MODELS
    from kgweld.run.config.aligners import ALIGNERS
    from kgweld.schema.methods import METHODS as MATCHERS

    aligners = {name: entry.description for name, entry in ALIGNERS.items()}
    rows = [
        (verb, name, name == DEFAULT, description.rstrip("."))
        for verb, known in (("align", aligners), ("match", MATCHERS), ("resolve", RESOLVERS))
        for name, description in known.items()
    ]
    rows += [("train", name, name == DEFAULT_MODEL, entry.description) for name, entry in MODELS.items()]
    rows += [("evaluate", name, name == DEFAULT_CLASSIFIER, about) for name, about in CLASSIFIERS.items()]
    rows += [("query", name, name == "sparql", description) for name, description in QUERIERS.items()]
    return Methods(pl.DataFrame(rows, ["verb", "name", "default", "description"], orient="row"))
