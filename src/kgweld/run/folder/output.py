"""Writing one file so that it is whole or absent, and never one of the inputs."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from kgweld.errors import InputError
from kgweld.formats.databases.address import as_address, refuse_url
from kgweld.formats.sources import path_of
from kgweld.scratch import hidden_folder, lack_of_room

PathLike = str | os.PathLike[str]

# The manifest of each kind of folder, with the files that belong to one though it does not list them.
_MANIFESTS = {"run.json": ["decisions.jsonl"], "model.json": []}


def input_paths(*inputs: object) -> list[Path]:
    """The files and folders among `inputs`, which may be paths, `NAME=PATH`, frames, or lists of them."""
    paths: list[Path] = []
    for given in inputs:
        if isinstance(given, Mapping):
            paths += input_paths(*given.values())
        elif isinstance(given, list | tuple):
            paths += input_paths(*given)
        elif isinstance(given, str | os.PathLike):
            spellings = {os.fspath(given), os.fspath(given).partition("=")[2]} - {""}
            found = (path_of(as_address(spelling) or Path(spelling)) for spelling in spellings)
            paths += [path for path in found if path and os.path.exists(path)]  # noqa: PTH110 (never raises)
    return paths


def is_among(path: Path, others: Iterable[Path]) -> bool:
    """Whether `path` is one of `others`, under whatever name or link."""
    return path.exists() and any(path.samefile(other) for other in others)


def refuse_inside_source(output: Path, inputs: Iterable[Path]) -> None:
    """What is written into a folder that is a source would be read as data next time."""
    refuse_url(output)
    for folder in inputs:
        if folder.is_dir() and output.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"the output would lie in {folder}, which is read as a source.",
                file=output,
                remedy="Choose an output outside it.",
            )


def check_output(output: PathLike, *inputs: object) -> None:
    """Refuse, before any work is done, an output file that would replace a folder or an input."""
    path, sources = Path(output), input_paths(*inputs)
    if path.is_dir():
        raise InputError("this is a folder, and the output is one file.", file=path, remedy="Name a file.")
    if path.is_file() and is_among(path, sources):
        raise InputError("the output would replace an input.", file=path, remedy="Choose another name.")
    if path.is_file() and not os.access(path, os.W_OK):
        raise InputError("this file is write-protected.", file=path, remedy="Choose another name.")
    refuse_inside_source(path, sources)
    _refuse_own_files(path.resolve())


def _refuse_own_files(target: Path) -> None:
    for place in target, target.parent:  # A table may be a folder of parts.
        for name, unlisted in _MANIFESTS.items():
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                manifest = json.loads((place.parent / name).read_bytes())
                own = (name, *unlisted, *manifest["files"]) if manifest["format"].startswith("kgweld") else ()
                if place.name.lower() in own:
                    raise InputError(
                        f"this name is that of a {Path(name).stem}'s own file.",
                        file=place,
                        remedy="Choose another.",
                    )


def beside(output: PathLike, suffix: str) -> Path | None:
    """The file that goes with an output. A pipe or a device has none."""
    path = Path(output)
    if path.exists() and not path.is_file():
        return None
    return (path.resolve() if path.is_symlink() else path).with_suffix(suffix)


@contextmanager
def reporting_os_errors(output: Path) -> Iterator[None]:
    """A full disk or a missing permission is the user's to mend, so it gets no traceback."""
    try:
        yield
    except BrokenPipeError:  # The reader has all that it wants.
        raise
    except Exception as error:
        reason = lack_of_room(error) or (isinstance(error, OSError) and (error.strerror or str(error)))
        if not reason:
            raise
        raise InputError(
            f"cannot write here: {reason}.",
            file=output,
            remedy="Check the path, its permissions, the free space, and that no program has it open.",
        ) from error


def sync(path: Path) -> None:
    """Get a file onto the disk, so that a power cut after its renaming does not leave it empty."""
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def replacing(output: PathLike) -> Iterator[Path]:
    """Yield a path to write. It becomes `output` when the block ends well, and is removed otherwise."""
    with replacing_all([Path(output)]) as [draft]:
        yield draft


@contextmanager
def replacing_all(outputs: Sequence[Path]) -> Iterator[list[Path]]:
    """For files that belong together: none is replaced until all are on the disk."""
    drafts, targets = [], {}
    with ExitStack() as stack:
        for path in outputs:
            with reporting_os_errors(path):
                if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
                    drafts.append(path)
                    continue
                target = path.resolve()
                target.parent.mkdir(parents=True, exist_ok=True)
                # The draft has the target's name, for writers that choose a format by it.
                drafts.append(draft := stack.enter_context(hidden_folder(target.parent)) / target.name)
                draft.touch(mode=target.stat().st_mode & 0o777 | 0o600 if target.exists() else 0o666)
                targets[draft] = target
        with reporting_os_errors(outputs[0]):
            yield drafts
            for draft in targets:
                sync(draft)
            for draft, target in targets.items():
                draft.replace(target)
