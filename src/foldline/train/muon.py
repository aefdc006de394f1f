"""Muon (Jordan et al. 2024): momentum, with each update made nearly orthogonal.

Torch's own takes no convolution kernels, and insists on bfloat16, which older processors emulate.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_MOMENTUM = 0.95
# Five steps of this odd polynomial bring every singular value near 1.
_STEPS, _LINEAR, _CUBIC, _QUINTIC = 5, 3.4445, -4.775, 2.0315
# Updates as large as AdamW's usually are, so that one learning rate serves both.
_ROOT_MEAN_SQUARE = 0.2


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = orthogonal(matrix.grad.lerp(momentum, _MOMENTUM).flatten(1))
            size = group["lr"] * _ROOT_MEAN_SQUARE * max(update.shape) ** 0.5
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.sub_(update.reshape(matrix.shape), alpha=size)


def orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_STEPS):
        square = matrix @ matrix.T
        higher = torch.addmm(square, square, square, beta=_CUBIC, alpha=_QUINTIC)
        matrix = torch.addmm(matrix, higher, matrix, beta=_LINEAR)
    return matrix
