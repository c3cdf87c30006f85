"""`embeddings`: a model's vector for each entity."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from kgweld.api.training import ModelLike, open_model
from kgweld.errors import UsageError
from kgweld.formats.writers.notebook import Shown
from kgweld.formats.writers.spreadsheet import write_spreadsheet
from kgweld.learn.dataset import Scores
from kgweld.learn.suggestions.names import Names
from kgweld.report.wording import counted
from kgweld.run.folder.output import PathLike, check_output, replacing_all

_FORMATS = ".parquet", ".npy", ".npz"


@dataclass(frozen=True)
class Embeddings(Shown):
    """`entities` has the `id` and `name` of each row of `vectors`. `files` are those written."""

    _shown = ("entities",)

    entities: pl.DataFrame
    vectors: Scores
    files: tuple[Path, ...]

    @property
    def table(self) -> pl.DataFrame:
        """`id`, `name` and `vector`."""
        return self.entities.with_columns(vector=pl.Series(self.vectors))

    def summary(self) -> str:
        """What the command prints."""
        what = f"{counted(len(self.vectors), 'vector')} of {counted(self.vectors.shape[1], 'number')}"
        return f"Wrote {what} to {' and '.join(map(str, self.files))}." if self.files else f"{what}."


def embeddings(model: ModelLike, output: PathLike | None = None, *, device: str = "auto") -> Embeddings:
    """Give a vector for each entity of a model.

    Args:
        output: .parquet has `id`, `name` and `vector`, and .npz has `ids`, `names` and `vectors`.
            .npy has the vectors alone, and gets NAME.ids.csv beside it.
    """
    files = () if output is None else _files(Path(output))
    for file in files:
        check_output(file, model)
    trained = open_model(model, device)
    ids = trained.data.entities
    entities = pl.DataFrame({"id": ids, "name": Names(ids, trained.names, "entities").shown})
    result = Embeddings(entities, np.array(trained.predictor.embeddings(), np.float32, order="C"), files)
    if files:
        with replacing_all(files) as drafts:
            _write(result, *drafts)
    return result


def _files(output: Path) -> tuple[Path, ...]:
    if output.suffix.lower() not in _FORMATS:
        raise UsageError(f'Embeddings are written as {", ".join(_FORMATS)}, and not as "{output.name}".')
    return (output, output.with_suffix(".ids.csv")) if output.suffix.lower() == ".npy" else (output,)


def _write(result: Embeddings, output: Path, index: Path | None = None) -> None:
    with output.open("wb") as file:
        if index:
            np.save(file, result.vectors)
            write_spreadsheet([result.entities], index)
        elif output.suffix.lower() == ".npz":
            # Arrays of text, unlike arrays of objects, load without pickle.
            ids, names = (np.array(column.to_list(), str) for column in result.entities)
            np.savez(file, ids=ids, names=names, vectors=result.vectors)
        else:
            result.table.write_parquet(file)
