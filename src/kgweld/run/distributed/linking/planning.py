"""The engine for a job that is to work in parts."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from kgweld.alignment.distributed.sizing import require_parts, require_room
from kgweld.engines import PartEngine
from kgweld.engines.choosing import EngineLike, in_parts, opened

# For a job that is given a number of parts, but no limit.
USUAL_MEMORY = "8g"


@contextmanager
def part_engine(
    engine: EngineLike = "local",
    master: str | None = None,
    memory_limit: str | int | None = None,
    parts: int | None = None,
    *,
    beside: str | os.PathLike[str] | None = None,
) -> Iterator[PartEngine]:
    """As `opened`, but it refuses what leaves the aligner no room, before anything is read."""
    require_parts(parts)
    limit = memory_limit if in_parts(engine, master, memory_limit) else USUAL_MEMORY
    with opened(engine, master, limit, beside=beside) as found:
        assert found
        require_room(found.memory)
        yield found
