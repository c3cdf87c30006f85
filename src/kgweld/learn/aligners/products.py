"""A fixed sparse matrix times a dense one that learns."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from kgweld.sparse.arrays import Sparse


class _Rows(nn.Module):
    starts: Tensor
    columns: Tensor
    values: Tensor

    def __init__(self, matrix: Sparse) -> None:
        super().__init__()
        rows = matrix.tocsr()
        self.register_buffer("starts", torch.tensor(rows.indptr[:-1]).long(), persistent=False)
        self.register_buffer("columns", torch.tensor(rows.indices).long(), persistent=False)
        self.register_buffer("values", torch.tensor(rows.data).float(), persistent=False)

    def forward(self, dense: Tensor) -> Tensor:
        return nn.functional.embedding_bag(
            self.columns, dense.detach().contiguous(), self.starts, mode="sum", per_sample_weights=self.values
        )


class Product(nn.Module):
    """It keeps the transpose, which torch would sort out anew for every gradient."""

    def __init__(self, matrix: Sparse) -> None:
        super().__init__()
        self.rows, self.columns = _Rows(matrix), _Rows(matrix.T)

    def forward(self, dense: Tensor) -> Tensor:
        apply: Callable[..., Tensor] = _Product.apply
        return apply(dense, self)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, dense: Tensor, product: Product) -> Tensor:
        ctx.product = product
        return product.rows(dense)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.product.columns(gradients[0]), None
