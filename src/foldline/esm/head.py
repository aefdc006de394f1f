"""The language-model method: a trained head on ESM-2's last layer."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from foldline.calibration import Calibration
from foldline.complexity import low_complexity
from foldline.esm.sizes import blend, size_named, windows
from foldline.finish import Estimate, default_decoder, finish
from foldline.models import Model, shipped
from foldline.prediction import Prediction
from foldline.protein import Protein
from foldline.states import Floats, as_bytes

Encode = Callable[[str], Floats]

_REPEAT_DISORDER = 1.0  # a logit: 73%


class Head:
    def __init__(self, path: Path) -> None:
        model = Model(path, "esm")
        self.size = size_named(model.facts["size"])
        self.calibration = Calibration(**model.facts["calibration"])
        self.network = model.network("head")

    @classmethod
    def shipped(cls, size: str) -> "Head":
        return cls(shipped(f"head-{size_named(size).name}"))

    def logits(self, sequence: str, encode: Encode) -> Floats:
        return sequence_logits(sequence, lambda piece: self.network(encode(piece)))

    def predict(self, protein: Protein, encode: Encode) -> Prediction:
        estimate = Estimate.from_logits(self.logits(protein.sequence, encode))
        return finish(protein, "esm", estimate, default_decoder(), self.calibration)


def sequence_logits(sequence: str, window_logits: Encode) -> Floats:
    logits = blend([window_logits(sequence[w]) for w in windows(len(sequence))], len(sequence))
    # Structures hold almost no long repeats of one or two residues, so heads guess helix there.
    # In proteomes these are disordered, unless they are greasy enough to span a membrane.
    letters = as_bytes(sequence)
    repeats = low_complexity(letters, 20, 0.45) & ~np.isin(letters, as_bytes("FILMVW"))
    logits[repeats, -1] = logits[repeats, -1].clip(min=_REPEAT_DISORDER)
    return logits
