"""ESM-2's vocabulary and constants, and sequences packed for one pass."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foldline.core.residues import Alphabet
from foldline.core.states import Floats
from foldline.encoders.table import Esm2

HEADS, CONTEXT = Esm2.HEADS, Esm2.context
NORM_EPSILON = 1e-5

_START, _END, _FIRST_RESIDUE = 0, 2, 4
# ESM-2 has no J, and saw too few of the other rare letters to have learnt them.
_VOCABULARY = Alphabet("LAGVSERTIDPKQNFYMHWCX")


@dataclass(frozen=True)
class Pack:
    """Sequences end to end, a row for each token. Each has a start and an end token."""

    tokens: NDArray[np.int64]
    starts: NDArray[np.int64]  # of each sequence, and then the end of the last

    @classmethod
    def of(cls, sequences: Sequence[str]) -> "Pack":
        lengths = [len(sequence) + 2 for sequence in sequences]
        starts = np.array([0, *itertools.accumulate(lengths)])
        tokens = _VOCABULARY.encode(f"X{'XX'.join(sequences)}X") + np.int64(_FIRST_RESIDUE)
        tokens[starts[:-1]], tokens[starts[1:] - 1] = _START, _END
        return cls(tokens, starts)

    @property
    def positions(self) -> NDArray[np.int64]:
        """Of each token in its own sequence."""
        return np.arange(self.starts[-1]) - np.repeat(self.starts[:-1], np.diff(self.starts))

    def residues(self, rows: Floats) -> list[Floats]:
        """Each sequence's rows, less those of its start and end tokens."""
        spans = itertools.pairwise(self.starts.tolist())
        return [rows[start + 1 : end - 1] for start, end in spans]
