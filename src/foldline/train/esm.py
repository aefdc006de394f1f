"""Train a head on ESM-2's quantised features."""

import functools
from collections.abc import Sequence
from pathlib import Path

import torch
from tqdm import tqdm

from foldline.errors import InputError
from foldline.esm.head import sequence_logits
from foldline.esm.sizes import size_named, windows
from foldline.finish import Estimate, default_decoder
from foldline.models import Network, write_model
from foldline.protein import Chain, sample_order
from foldline.train.calibrate import calibrate
from foldline.train.features import CachedEncoder
from foldline.train.loop import Schedule, checkpoint_path, export
from foldline.train.networks import Head, targets
from foldline.train.sequence_fit import Example, fit_examples

# Width and dropout of each size's head: the wider the features, the sooner it overfits.
_SHAPES = {"tiny": (128, 0.05), "small": (128, 0.08), "medium": (160, 0.12), "large": (192, 0.2)}


def train_head(
    training: Sequence[Chain],
    validation: Sequence[Chain],
    out: Path,
    *,
    model: str = "large",
    development: Sequence[Chain] | None = None,
    most_chains: int | None = None,
    epochs: int = 6,
    seed: int = 0,
) -> float:
    """Write the head that does best on ``validation``, and return its mean of Q3 and Q8.

    It is calibrated on ``development`` if given, otherwise on ``validation``.
    """
    require_eight_states([*training, *validation])
    size = size_named(model)
    encoder = CachedEncoder(size)
    # In this order any smaller sample is part of a larger one, and shares its cached features.
    training = sorted(training, key=sample_order)
    training = training[:most_chains]

    def examples(chains: Sequence[Chain]) -> list[Example]:
        made = []
        for chain in tqdm(chains, "Encoding", unit=" chains", disable=None):
            for window in windows(len(chain.sequence)):
                inputs = functools.partial(encoder.stored, chain.sequence[window])
                inputs()
                made.append(Example(inputs, targets(chain)[window]))
        return made

    torch.manual_seed(seed)
    head = Head(size.width, *_SHAPES[model])
    schedule = Schedule(epochs, learning_rate=3e-3, weight_decay=0.1, seed=seed)
    checkpoint = checkpoint_path(model, head, schedule, training, validation)
    score = fit_examples(head, examples(training), examples(validation), schedule, checkpoint)
    graph = export(head, size.width)
    network = Network(graph)
    cases = (
        (
            chain,
            Estimate.from_logits(sequence_logits(chain.sequence, lambda s: network(encoder(s)))),
        )
        for chain in development or validation
    )
    facts = {
        "size": model,
        "training_chains": len(training),
        "validation_score": score,
        "calibration": calibrate(cases, default_decoder()),
    }
    write_model(out, "esm", facts, {"head": graph})
    return score


def require_eight_states(chains: Sequence[Chain]) -> None:
    for chain in chains:
        if not chain.eight_states:
            raise InputError(f"Chain {chain.id} has only 3 states. Give a `dssp8` column.")
