"""`methods`: the methods that each verb knows."""

from dataclasses import dataclass

import polars as pl

from kgweld.errors import UsageError

DEFAULT = "weld"
_ALIGNERS = {DEFAULT: "Values, names and neighbours, weighed for each job without labels"}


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
                f"{verb} {'--model' if verb == 'train' else '--method'}",
                *(f"  {name:<{width}}  {description}" for name, description in rows),
            ]
        return "\n".join(lines)


def methods() -> Methods:
    """List what `method` can be for `align`, `match` and `resolve`, and `model` for `train`."""
    from kgweld.conflicts.catalogue import METHODS as RESOLVERS
    from kgweld.learn.catalogue import DEFAULT_MODEL, MODELS
    from kgweld.schema.methods import METHODS as MATCHERS

    rows = [
        (verb, name, name == DEFAULT, description.rstrip("."))
        for verb, known in (("align", _ALIGNERS), ("match", MATCHERS), ("resolve", RESOLVERS))
        for name, description in known.items()
    ]
    rows += [("train", name, name == DEFAULT_MODEL, entry.description) for name, entry in MODELS.items()]
    return Methods(pl.DataFrame(rows, ["verb", "name", "default", "description"], orient="row"))


def require_aligner(name: str) -> None:
    if name not in _ALIGNERS:
        raise UsageError(f'There is no method "{name}" for align. Use one of: {", ".join(_ALIGNERS)}.')
