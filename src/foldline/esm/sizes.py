"""The four ESM-2 models, their vocabulary and their context."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foldline.errors import InputError
from foldline.protein import RARE_AS_STANDARD
from foldline.states import Floats, as_bytes

HEADS = 20
CONTEXT = 1022
OVERLAP = 256
NORM_EPSILON = 1e-5

_START, _END = 0, 2
_TOKEN_OF = np.zeros(128, np.int64)
_TOKEN_OF[list(b"LAGVSERTIDPKQNFYMHWCXBUZO")] = np.arange(4, 29)
# ESM-2 has no J, and saw too few of the other rare letters to have learnt them.
_TOKEN_OF[list(RARE_AS_STANDARD)] = _TOKEN_OF[list(RARE_AS_STANDARD.values())]


@dataclass(frozen=True)
class Size:
    name: str
    repository: str
    revision: str
    layers: int
    width: int
    download_bytes: int

    @property
    def head_width(self) -> int:
        return self.width // HEADS


SIZES = {
    size.name: size
    for size in (
        Size("tiny", "facebook/esm2_t6_8M_UR50D",
             "c731040fcd8d73dceaa04b0a8e6329b345b0f5df", 6, 320, 31_384_292),
        Size("small", "facebook/esm2_t12_35M_UR50D",
             "6fbf070e65b0b7291e7bbcd451118c216cff79d8", 12, 480, 136_008_798),
        Size("medium", "facebook/esm2_t30_150M_UR50D",
             "a695f6045e2e32885fa60af20c13cb35398ce30c", 30, 640, 595_257_706),
        Size("large", "facebook/esm2_t33_650M_UR50D",
             "08e4846e537177426273712802403f7ba8261b6c", 33, 1280, 2_609_506_392),
    )
}  # fmt: skip


def size_named(name: str) -> Size:
    if name not in SIZES:
        raise InputError(f"There is no model {name!r}. Choose from: {', '.join(SIZES)}.")
    return SIZES[name]


def tokenize(sequence: str) -> NDArray[np.int64]:
    """Token numbers, between the start and end tokens."""
    return np.concatenate([[_START], _TOKEN_OF[as_bytes(sequence)], [_END]])


@dataclass(frozen=True)
class Pack:
    """Sequences end to end, a row for each token."""

    tokens: NDArray[np.int64]
    positions: NDArray[np.int64]  # of each token in its own sequence
    starts: NDArray[np.int64]  # of each sequence, and then the end of the last

    @classmethod
    def of(cls, sequences: Sequence[str]) -> "Pack":
        lengths = [len(sequence) + 2 for sequence in sequences]
        starts = np.cumsum([0, *lengths])
        positions = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
        return cls(np.concatenate([tokenize(text) for text in sequences]), positions, starts)

    def residues(self, rows: Floats) -> list[Floats]:
        """Each sequence's rows, less those of its start and end tokens."""
        return [rows[start + 1 : end - 1] for start, end in itertools.pairwise(self.starts)]


def windows(length: int) -> list[slice]:
    """The fewest equal windows that fit the context and overlap by at least OVERLAP."""
    if length <= CONTEXT:
        return [slice(0, length)]
    count = -(-(length - OVERLAP) // (CONTEXT - OVERLAP))
    width = -(-(length + (count - 1) * OVERLAP) // count)
    starts = [index * (length - width) // (count - 1) for index in range(count)]
    return [slice(start, start + width) for start in starts]


def blend(pieces: Sequence[Floats], length: int) -> Floats:
    """Join the rows computed for each of ``windows(length)``, fading across each overlap."""
    if len(pieces) == 1:
        return pieces[0]
    total, weights = np.zeros((length, pieces[0].shape[1])), np.zeros((length, 1))
    for window, piece in zip(windows(length), pieces, strict=True):
        rising = np.arange(1, len(piece) + 1)[:, None]
        weight = np.minimum(np.minimum(rising, rising[::-1]), OVERLAP)
        total[window] += weight * piece
        weights[window] += weight
    return (total / weights).astype(np.float32)
