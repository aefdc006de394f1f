"""A method's raw result for one protein, within what physics allows."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from foldline.core.prediction import TemplateMatch
from foldline.core.states import REDUCED, SS3, SS8, Codes, Floats, as_bytes, reduce_probabilities
from foldline.decoding.calibration import confidence_features, sigmoid, softmax
from foldline.decoding.proline import allowed_states
from foldline.decoding.structure import Decoder
from foldline.decoding.topology import decode_topology
from foldline.io.models import Blocks
from foldline.numeric.compiled import kernel

_HELIX, _COIL = SS8.index("H"), SS8.index("C")
# The eight states that each letter of a topology admits.
_STATES_OF_LETTER = np.ones((128, len(SS8)), np.bool_)
_STATES_OF_LETTER[ord("H")] = SS3.index("H") == REDUCED
_STATES_OF_LETTER[ord("B")] = SS3.index("E") == REDUCED


@dataclass
class Estimate:
    sequence: str
    probabilities: Floats  # of 8 states or, if the method has no more, of 3
    logits: Blocks = field(default_factory=dict)  # a network's outputs, for the other tracks
    doubt: Floats | None = None  # any sign of its own that helps calibration
    templates: tuple[TemplateMatch, ...] | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        self._allowed = allowed_states(self.sequence)
        self.topology: str | None = None
        if "topology" in self.logits:
            self.topology_shares = softmax(self.logits["topology"])
            self.topology = decode_topology(self.topology_shares, self._allowed[:, _HELIX])
        self.p8: Floats | None = None
        if self.probabilities.shape[1] == len(SS8):
            self.p8 = _confined(self.probabilities, self._allowed)
            self.p3 = reduce_probabilities(self.p8)
        else:
            self.p3 = _confined(self.probabilities, self.allowed(SS3))

    @classmethod
    def from_logits(
        cls, sequence: str, logits: Blocks, templates: tuple[TemplateMatch, ...] | None = None
    ) -> "Estimate":
        """``ss8`` is for a resolved residue. One that is ``unresolved`` counts as coil."""
        p8, unresolved = _with_coil(logits["ss8"], logits["unresolved"])
        return cls(sequence, p8, logits, unresolved, templates)

    def allowed(self, alphabet: str) -> NDArray[np.bool_]:
        """The states that each residue may be given, by proline and by the membrane."""
        eight = self._allowed
        if self.topology and ("H" in self.topology or "B" in self.topology):
            eight = eight & _STATES_OF_LETTER[as_bytes(self.topology)]
        return eight if alphabet == SS8 else reduce_probabilities(eight.astype(np.float32)) > 0

    def decode(self, decoder: Decoder) -> list[tuple[Codes, Floats]]:
        """The states and their confidence features: in 3 states and, if there are 8, in those."""
        if self.p8 is None:
            paths = [(self.p3, decoder.three(self.p3, self.allowed(SS3)))]
        else:
            eight = decoder.eight(self.p8, self.allowed(SS8))
            paths = [(self.p3, REDUCED[eight]), (self.p8, eight)]
        return [(path, confidence_features(p, path, self.doubt)) for p, path in paths]


@kernel
def _with_coil(states: Floats, unresolved: Floats) -> tuple[Floats, Floats]:
    p8, doubt = softmax(states), sigmoid(unresolved[:, 0])
    for i in range(len(p8)):
        # Squared, clear disorder is coil, and the states of probably resolved residues are kept.
        coil = doubt[i] * doubt[i]
        for state in range(p8.shape[1]):
            p8[i, state] *= 1 - coil
        p8[i, _COIL] += coil
    return p8, doubt


@kernel
def _confined(shares: Floats, allowed: NDArray[np.bool_]) -> Floats:
    """The probabilities, given that the state is an allowed one."""
    shares, states = shares.copy(), range(shares.shape[1])
    for i in range(len(shares)):
        barred, total = False, 0.0
        for state in states:
            barred |= not allowed[i, state]
            total += (shares[i, state] + 1e-9) * allowed[i, state]
        for state in states if barred else range(0):
            shares[i, state] = (shares[i, state] + 1e-9) * allowed[i, state] / total
    return shares
