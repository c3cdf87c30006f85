"""What tools call the two ends of an edge, and its label."""

import re
from collections.abc import Iterable, Iterator

# Ends that are called so are an edge's even where no table of nodes vouches for it.
CLEAR_ENDS = (("subject", "object"), ("head", "tail"), ("node1", "node2"), ("entity1", "entity2"))
SOURCE_ENDS = (("source", "target"), ("src", "tgt"), ("src", "dst"))
VAGUE_ENDS = (("from", "to"), ("start", "end"))
ALL_ENDS = (*SOURCE_ENDS, *CLEAR_ENDS, *VAGUE_ENDS)
_ENDINGS = [noun + part for noun in ("", "node", "entity") for part in ("", "id", "uuid", "name")]
PREDICATES = (
    *(noun + part for part in ("", "type", "name") for noun in ("predicate", "relation", "relationship")),
    *("edgetype", "edge", "rel"),
)
LABELS = ("label", *PREDICATES, "type")


def end_names(names: Iterable[str], kinds: Iterable[tuple[str, str]] = ALL_ENDS) -> Iterator[tuple[str, str]]:
    """The pairs of `names` that could be ends, such as `source_entity` and `target_entity`."""
    known = _by_letters(names)
    for start, end in kinds:
        for ending in _ENDINGS:
            if start + ending in known and end + ending in known:
                yield known[start + ending], known[end + ending]


def first_named(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    known = _by_letters(names)
    return next((known[name] for name in wanted if name in known), None)


def _by_letters(names: Iterable[str]) -> dict[str, str]:
    return {re.sub(r"[\s_\-]", "", name.lower()): name for name in reversed(list(names))}
