"""Maximum-likelihood decoding: from state probabilities to a physically valid structure.

The objective is Nnessy's (Krieger & Kececioglu 2020): a weighted sum of the log-probabilities
of each residue's state, of each pair of adjacent states, and of each run's length.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import REDUCED, SS3, SS8, Codes, Floats, reduce_probabilities, runs
from foldline.numeric.compiled import kernel

# Runs of this length and longer share one probability.
LONG_RUN = 20
SHORTEST_RUN = {SS3: (3, 1, 1), SS8: (4, 3, 5, 2, 1, 1, 1, 1)}
COUNTS_SHAPE = (len(SS3) + len(SS8), len(SS8) + LONG_RUN)
_SMALLEST_PROBABILITY = 1e-4
# The two terms of a residue largely repeat each other, so each counts for less than one.
_JOINT_WEIGHT = 2 / 3
# A right class of 3 counts as this many right states of 8.
_CLASS_WEIGHT = 3

Counts = NDArray[np.int64]
Scores = NDArray[np.float64]
Allowed = NDArray[np.bool_] | bool  # the states that each residue may take


@dataclass(frozen=True)
class Objective:
    transition_weight: float = 0.1
    run_weight: float = 0.1


def count_structure(chains: Iterable[Codes]) -> Counts:
    """A row for each state of SS3 and then SS8: counts of the next state, then of run lengths."""
    gap = np.array([len(SS8)], np.uint8)
    eight = np.concatenate([gap, *(part for chain in chains for part in (chain, gap))])
    eight = np.minimum(eight, gap)
    counts = np.zeros((COUNTS_SHAPE[0], COUNTS_SHAPE[1]), np.int64)
    for states, rows in ((np.append(REDUCED, gap)[eight], counts[:3]), (eight, counts[3:])):
        pairs = np.bincount(states[:-1] * 9 + states[1:], minlength=81).reshape(9, 9)
        rows[:, : len(SS8)] = pairs[: len(rows), : len(SS8)]
        starts, ends = runs(states)
        kinds = states[starts].astype(np.intp) * LONG_RUN + np.minimum(ends - starts, LONG_RUN) - 1
        lengths = np.bincount(kinds, minlength=9 * LONG_RUN).reshape(9, LONG_RUN)
        rows[:, len(SS8) :] = lengths[: len(rows)]
    return counts


class Decoder:
    def __init__(self, counts: Counts, objective: Objective | None = None) -> None:
        objective = objective or Objective()
        self.terms: dict[str, tuple[Scores, Scores]] = {}
        for alphabet, rows in ((SS3, counts[:3]), (SS8, counts[3:])):
            transitions = objective.transition_weight * _log_shares(rows[:, : len(alphabet)])
            lengths = objective.run_weight * _log_shares(rows[:, len(SS8) :])
            for state, shortest in enumerate(SHORTEST_RUN[alphabet]):
                lengths[state, : shortest - 1] = -np.inf
            self.terms[alphabet] = transitions, lengths

    def three(self, p3: Floats, allowed: Allowed = True) -> Codes:
        return self._best(_log(p3), allowed, SS3)

    def eight(self, p8: Floats, allowed: Allowed = True) -> Codes:
        """A state also counts its 3-state class's probability, so that it reduces well."""
        both = _log(p8) + _log(reduce_probabilities(p8))[:, REDUCED]
        return self._best(both * _JOINT_WEIGHT, allowed, SS8)

    def _best(self, scores: Scores, allowed: Allowed, alphabet: str) -> Codes:
        return best_path(np.where(allowed, scores, -np.inf), *self.terms[alphabet])


class AccuracyDecoder(Decoder):
    """The valid structure with the most states expected to be right.

    It is for networks that see the whole protein. Their probabilities already allow for
    neighbours and run lengths, so the objective's terms for those would count twice.
    """

    def __init__(self) -> None:
        super().__init__(np.zeros(COUNTS_SHAPE, np.int64), Objective(0, 0))
        # Past the shortest runs all lengths score alike, so the search need not count that far.
        enough = max(SHORTEST_RUN[SS8])
        self.terms = {key: (t, runs[:, :enough].copy()) for key, (t, runs) in self.terms.items()}

    def eight(self, p8: Floats, allowed: Allowed = True) -> Codes:
        return self._best(_expected_gains(p8, reduce_probabilities(p8)), allowed, SS8)


@kernel
def _expected_gains(p8: Floats, p3: Floats) -> Scores:
    gains = np.empty(p8.shape)
    for i in range(len(p8)):
        for state, reduced in enumerate(REDUCED):
            gains[i, state] = p8[i, state] + _CLASS_WEIGHT * p3[i, reduced]
    return gains


def _log(probabilities: Floats) -> Scores:
    return np.log(probabilities.astype(np.float64) + _SMALLEST_PROBABILITY)


def _log_shares(counts: Counts) -> Scores:
    smoothed = counts + 1.0
    return np.asarray(np.log(smoothed / smoothed.sum(axis=1, keepdims=True)))


@kernel
def best_path(residues: Scores, transitions: Scores, lengths: Scores) -> Codes:
    """Maximise the sum of terms (length, states), (states, states) and (states, longest)."""
    length, states = residues.shape
    longest = lengths.shape[1] - 1
    # best[s, r]: the best prefix that ends r + 1 into a run of s, without that run's length term.
    best = np.full((states, longest + 1), -np.inf)
    closed = np.zeros(states)
    closed_at = np.zeros((length, states), np.uint8)
    came_from = np.zeros((length, states), np.uint8)
    stayed_long = np.zeros((length, states), np.bool_)
    for i in range(length):
        for s in range(states):
            opened = 0.0 if i == 0 else -np.inf
            for other in range(states if i else 0):
                if other != s and closed[other] + transitions[other, s] > opened:
                    opened = closed[other] + transitions[other, s]
                    came_from[i, s] = other
            step = transitions[s, s] + residues[i, s]
            stayed_long[i, s] = best[s, longest] > best[s, longest - 1]
            best[s, longest] = max(best[s, longest], best[s, longest - 1]) + step
            for r in range(longest - 1, 0, -1):
                best[s, r] = best[s, r - 1] + step
            best[s, 0] = opened + residues[i, s]
        for s in range(states):
            closed[s] = -np.inf
            for r in range(longest + 1):
                if best[s, r] + lengths[s, r] > closed[s]:
                    closed[s] = best[s, r] + lengths[s, r]
                    closed_at[i, s] = r
    path = np.empty(length, np.uint8)
    s = 0
    for other in range(states):
        s = other if closed[other] > closed[s] else s
    r = int(closed_at[length - 1, s])
    for i in range(length - 1, -1, -1):
        path[i] = s
        if r == 0:
            s = int(came_from[i, s])
            r = int(closed_at[i - 1, s])
        elif r < longest or not stayed_long[i, s]:
            r -= 1
    return path
