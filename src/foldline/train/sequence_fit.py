"""Fit a network that reads whole proteins: a head, or the fusion network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from foldline.train.loop import IGNORED, Schedule, fit, length_batches, padded
from foldline.train.networks import right_answers, structure_loss

_BATCH_RESIDUES = 2400


@dataclass(frozen=True)
class Example:
    # Inputs come from a function, so that they can stay on disk or vary between epochs.
    inputs: Callable[[], NDArray[Any]]
    targets: NDArray[np.int64]


def fit_examples(
    network: nn.Module,
    training: Sequence[Example],
    validation: Sequence[Example],
    schedule: Schedule,
    checkpoint: Path,
) -> float:
    """Returns the best epoch's mean of pooled Q3 and Q8 on ``validation``, as a fraction."""

    def batches(examples: Sequence[Example], random: np.random.Generator) -> list[list[Example]]:
        groups = length_batches([len(e.targets) for e in examples], _BATCH_RESIDUES, random)
        return [[examples[index] for index in group] for group in groups]

    def run(batch: list[Example]) -> tuple[Tensor, Tensor]:
        inputs = padded([example.inputs() for example in batch]).float()
        return network(inputs), padded([example.targets for example in batch], IGNORED)

    def score() -> float:
        groups = batches(validation, np.random.default_rng(0))
        three, eight, total = np.sum([right_answers(*run(batch)) for batch in groups], axis=0)
        return float((three + eight) / (2 * max(total, 1)))

    return fit(
        network,
        lambda random: batches(training, random),
        lambda batch: structure_loss(*run(batch)),
        score,
        schedule,
        checkpoint,
    )
