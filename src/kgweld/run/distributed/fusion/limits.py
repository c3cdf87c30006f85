"""What a run in parts cannot do. Each needs the whole fused graph, or all records, in one process."""

from pathlib import Path

from kgweld.errors import InputError, UsageError
from kgweld.run.config.job import Job, has_remote
from kgweld.run.config.settings import Settings
from kgweld.run.distributed.linking.linking import refuse_in_parts
from kgweld.run.documents.sources import set_texts_aside

_REASON = "Run `kgweld reason` on the graph afterwards, which takes the same options for its engine."
_WHOLE = "Leave it out, or run without --engine, --memory-limit and --parts."
_SAMPLE = "Give it local files, and no seeds, known values or settings for columns: then it reads a sample."


def refuse_whole_graph_work(job: Job, settings: Settings, folder: Path | None, *, dry_run: bool) -> Path:
    """Gives the folder, without which there is nowhere to put the parts."""
    refuse_in_parts(settings)
    texts = not has_remote(job.sources) and set_texts_aside(job.sources, settings)[1].texts
    for is_asked, what, remedy in (
        (dry_run, "--dry-run here", _SAMPLE),
        (texts, "text among its sources", "Fuse the others, and then run `kgweld annotate` on the text."),
        (settings.infer, "--infer", _REASON),
        (settings.rules, "--rules", _REASON),
        (settings.gates.shapes, "--shapes", _WHOLE),
        (not settings.conflicts.is_default, f"the method {settings.conflicts.method} for conflicts", _WHOLE),
    ):
        if is_asked:
            raise UsageError(f"A run in parts cannot take {what}. {remedy}")
    if folder is None:
        raise UsageError("A run in parts writes its tables as it goes. Give it an output folder.")
    return folder


def axioms_refused() -> InputError:
    return InputError(
        "the sources have axioms that a fused graph could break, such as disjoint classes, keys or "
        "cardinalities, and a run in parts cannot hold it to them.",
        remedy="Run without --engine, --memory-limit and --parts. Or leave the ontology out, and check the "
        "graph against it afterwards with `kgweld reason --check`.",
    )
