"""Membrane topology under a grammar.

A signal peptide can only come first. The chain changes sides exactly where it crosses the
membrane, and the lengths of crossings and of the signal peptide are bounded.
"""

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Floats, spell
from foldline.decoding.structure import best_path
from foldline.numeric.compiled import kernel

# A network's classes. A crossing is known by its direction too, which parts tight hairpins.
CLASSES = "ioSHHBB"
INSIDE, OUTSIDE, SIGNAL, HELIX_OUT, HELIX_IN, STRAND_OUT, STRAND_IN = range(len(CLASSES))
NO_MEMBRANE = "."

LENGTHS = {"S": (10, 70), "H": (10, 45), "B": (5, 20)}
# The mean and standard deviation in the training data.
_USUAL_LENGTHS = {"H": (21.5, 4.0), "B": (9.0, 1.5)}
_LENGTH_WEIGHT = 3
_FOLLOWERS = {
    INSIDE: (HELIX_OUT, STRAND_OUT),
    OUTSIDE: (HELIX_IN, STRAND_IN),
    SIGNAL: (OUTSIDE, INSIDE),  # a barrel's chain starts in the periplasm, which counts as inside
    HELIX_OUT: (OUTSIDE,),
    STRAND_OUT: (OUTSIDE,),
    HELIX_IN: (INSIDE,),
    STRAND_IN: (INSIDE,),
}
# A side counts only near a likely crossing, and at less than full weight. Otherwise a long
# stretch that is mistaken about its side would call for a crossing that nothing else suggests.
_SIDE_WEIGHT, _SIDE_REACH, _LIKELY = 0.1, 12, 0.3
# Segments of the likeliest letters come out too short. All weights were chosen on validation data.
_CROSSING_BONUS = 0.5
# The training data have many signal peptides, and few anchors near the start that look like them.
# This is half of the least that would lose a true one in validation.
_SIGNAL_PENALTY = 2


def _grammar() -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    transitions = np.full((len(CLASSES),) * 2, -np.inf)
    lengths = np.full((len(CLASSES), max(most for _, most in LENGTHS.values()) + 1), -np.inf)
    for state, letter in enumerate(CLASSES):
        transitions[state, [state, *_FOLLOWERS[state]]] = 0
        shortest, longest = LENGTHS.get(letter, (1, None))
        lengths[state, shortest - 1 : longest] = 0
        if letter in _USUAL_LENGTHS:
            usual, spread = _USUAL_LENGTHS[letter]
            distance = (np.arange(lengths.shape[1]) + 1 - usual) / spread
            lengths[state] -= _LENGTH_WEIGHT * distance**2 / 2
    return transitions, lengths


_GRAMMAR = _grammar()
# Each class's counterpart for the other side or direction.
_MIRROR = np.array([OUTSIDE, INSIDE, SIGNAL, HELIX_IN, HELIX_OUT, STRAND_IN, STRAND_OUT])


def decode_topology(shares: Floats, can_be_helix: NDArray[np.bool_]) -> str:
    """The best valid topology for the probabilities (length, 7) of CLASSES."""
    scores, gaining = _residue_scores(shares, can_be_helix)
    # Most proteins have no residue that gains from a segment, and need no search.
    if not gaining:
        return NO_MEMBRANE * len(scores)
    topology = spell(best_path(scores, *_GRAMMAR), CLASSES)
    if "H" in topology or "B" in topology:
        return topology
    return topology.replace("i", NO_MEMBRANE).replace("o", NO_MEMBRANE)


@kernel
def in_membrane(shares: Floats, place: int) -> float:
    """The probability that this residue lies in a membrane."""
    total = 0.0
    for crossing in range(HELIX_OUT, shares.shape[1]):
        total += shares[place, crossing]
    return total


@kernel
def _residue_scores(
    shares: Floats, can_be_helix: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], bool]:
    """Also whether any residue scores as well in a segment as on a side."""
    scores, near, gaining = np.empty(shares.shape), np.zeros(len(shares), np.bool_), False
    for i in range(len(shares)):
        if in_membrane(shares, i) > _LIKELY:
            near[max(i - _SIDE_REACH, 0) : i + _SIDE_REACH + 1] = True
    for i in range(len(shares)):
        for state, mirror in enumerate(_MIRROR):
            own = shares[i, state] + 1e-6
            kind = own + (shares[i, mirror] + 1e-6) * (mirror != state)
            score = np.log(kind) + (_SIDE_WEIGHT * np.log(own / kind) if near[i] else 0)
            score += _CROSSING_BONUS * (state > SIGNAL) - _SIGNAL_PENALTY * (state == SIGNAL)
            barred = HELIX_OUT <= state <= HELIX_IN and not can_be_helix[i]
            scores[i, state] = -np.inf if barred else score
            if state >= SIGNAL:
                gaining |= scores[i, state] >= min(scores[i, INSIDE], scores[i, OUTSIDE])
    return scores, gaining
