"""The language-model method: a trained head on ESM-2's last layer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from foldline.calibration import Calibration
from foldline.complexity import low_complexity
from foldline.decode import AccuracyDecoder
from foldline.esm.sizes import blend, size_named, windows
from foldline.finish import Estimate, finish
from foldline.models import Model, Network, shipped
from foldline.prediction import Prediction
from foldline.protein import Protein
from foldline.states import Floats, as_bytes

Encode = Callable[[Iterable[str]], Iterator[Floats]]

DECODER = AccuracyDecoder()
_REPEAT_DISORDER = 1.0  # a logit: 73%
_GREASY = np.array([chr(code) in "FILMVW" for code in range(128)])


class Head:
    def __init__(self, path: Path) -> None:
        model = Model(path, "esm")
        self.size = size_named(model.facts["size"])
        self.calibration = Calibration(**model.facts["calibration"])
        self.network = model.network("head")

    @classmethod
    def shipped(cls, size: str) -> "Head":
        return cls(shipped(f"head-{size_named(size).name}"))

    def logits(self, sequences: Sequence[str], encode: Encode) -> list[Floats]:
        return head_logits(sequences, encode, self.network)

    def predict(self, proteins: Sequence[Protein], encode: Encode) -> list[Prediction]:
        found = self.logits([protein.sequence for protein in proteins], encode)
        return [
            finish(protein, "esm", Estimate.from_logits(logits), DECODER, self.calibration)
            for protein, logits in zip(proteins, found, strict=True)
        ]


def head_logits(sequences: Sequence[str], encode: Encode, network: Network) -> list[Floats]:
    """All windows of all sequences go to the encoder together, so that it can pack them."""
    pieces = map(network, encode(text[w] for text in sequences for w in windows(len(text))))
    return [
        _with_repeats(text, blend([next(pieces) for _ in windows(len(text))], len(text)))
        for text in sequences
    ]


def _with_repeats(sequence: str, logits: Floats) -> Floats:
    # Structures hold almost no long repeats of one or two residues, so heads guess helix there.
    # In proteomes these are disordered, unless they are greasy enough to span a membrane.
    letters = as_bytes(sequence)
    repeats = low_complexity(letters, 20, 0.45) & ~_GREASY[letters]
    logits[repeats, -1] = logits[repeats, -1].clip(min=_REPEAT_DISORDER)
    return logits
