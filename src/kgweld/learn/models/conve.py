"""ConvE (Dettmers et al. 2018)."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from kgweld.errors import check
from kgweld.learn.dataset import Dataset
from kgweld.learn.job import Job
from kgweld.learn.models.dot_product import Distance
from kgweld.learn.training.sizing import USUAL_SECONDS, budgeted, cubic_penalty
from kgweld.learn.training.stages import Descent
from kgweld.learn.training.tables import EntityTable, RelationTable

# A step takes this many times as long as one of a model without layers.
SLOWNESS = 2.5
MIRRORED_EVERY = 2


@dataclass(frozen=True)
class Settings(Descent):
    filters: int = 4
    dropout: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check(self, "filters", self.filters > 1, "above 1")
        check(self, "dropout", self.dropout < 1, "under 1")


class ConvE(Distance):
    """Head and relation are laid out as one image. 3×3 filters and a dense layer turn it into the query.

    Ours: an entity's bias is tied to its length, and the network starts out computing h + r with some
    signs turned, which can express symmetric relations. From a random start it takes many times longer.
    """

    def __init__(self, data: Dataset, settings: Settings, job: Job) -> None:
        super().__init__(data, settings, job)
        width, filters = settings.dimensions, settings.filters
        self.entities, self.relations = EntityTable(data, width), RelationTable(data, width)
        self.rows = max(rows for rows in range(1, math.isqrt(width) + 1) if width % rows == 0)
        self.dropout = nn.Dropout(settings.dropout)
        kernels = torch.randn(filters, 1, 3, 3) / 3
        projection = torch.zeros(width, self.rows, 2, filters, width // self.rows)
        mirror = torch.diag(torch.where(torch.arange(width) % MIRRORED_EVERY == 0, -1.0, 1.0))
        for place, sign in enumerate((1, -1)):  # relu(x) − relu(−x) = x
            kernels[place] = 0
            kernels[place, 0, 1, 1] = sign
            projection[:, :, :, place] = sign * mirror.view(width, self.rows, 1, -1)
        self.kernels, self.projection = nn.Parameter(kernels), nn.Parameter(projection.flatten(1))

    @classmethod
    def defaults(cls, data: Dataset, job: Job) -> Settings:
        settings = Settings(dimensions=128, rate=0.4, network_rate=2e-4, penalty=cubic_penalty(data) / 2)
        return budgeted(settings, data, replace(job, seconds=(job.seconds or USUAL_SECONDS) / SLOWNESS))

    def query(self, anchors: Tensor, relations: Tensor) -> Tensor:
        # Their rows alternate, so that a filter sees both wherever it is.
        halves = [own.unflatten(1, (self.rows, -1)) for own in (anchors, self.relations(relations))]
        columns = halves[0].shape[2]
        image = nn.functional.pad(torch.stack(halves, 2).flatten(1), (columns, columns))
        # The filters as a matrix over three rows of the image: conv2d is slow on a single channel.
        bands = torch.eye(3 * columns, device=image.device).view(-1, 1, 3, columns)
        matrix = nn.functional.conv2d(bands, self.kernels, padding=(0, 1)).flatten(1)
        features = (image.unfold(1, 3 * columns, columns) @ matrix).relu().flatten(1)
        queries: Tensor = self.dropout(features @ self.projection.T)
        return queries
