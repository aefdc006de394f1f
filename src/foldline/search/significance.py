"""E-values by composition-based statistics (Schäffer et al. 2001), taken around each alignment.

Two stretches that are rich in the same residues score well by chance. Their substitution scores
are therefore scaled down by as much as their compositions lower Karlin and Altschul's lambda.
"""

import math

import numpy as np
from numpy.typing import NDArray

from foldline.core.residues import BACKGROUND
from foldline.core.states import Codes
from foldline.library.scores import HIGHEST, LOWEST, UNKNOWN
from foldline.numeric.compiled import kernel
from foldline.search.align import GAP_EXTEND, GAP_OPEN
from foldline.search.scan import Integers

# Fitted to the corrected scores of shuffled and reversed proteins against PDB chains.
_LAMBDA, _K = 0.21, 0.025
# Lambda without gaps, for the background composition.
_USUAL_LAMBDA = 0.232
# A composition is that of the aligned stretch, its flanks, and some residues of background.
_FLANK, _PSEUDOCOUNTS = 10, 20
# Very biased pairs have no lambda, yet a long identical stretch of them is still no accident.
_LOWEST_SCALE = 0.3


def evalue(score: float, searched: float) -> float:
    """The matches this good that chance gives among ``searched`` pairs of residues."""
    return _K * searched * math.exp(-_LAMBDA * score)


def lowest_score(expected: float, searched: float) -> float:
    """The score that has this E-value."""
    return math.log(_K * searched / expected) / _LAMBDA


@kernel
def corrected_score(
    query: Codes, target: Codes, ours: Integers, theirs: Integers, table: NDArray[np.int8]
) -> float:
    """The best score of any part of an alignment, after scaling. Never above the plain score."""
    own = _lambda(_composition(query, ours), _composition(target, theirs), table)
    scale = min(max(own / _USUAL_LAMBDA, _LOWEST_SCALE), 1.0)
    score = best = 0.0
    for pair in range(len(ours)):
        if pair:
            gap = ours[pair] - ours[pair - 1] + theirs[pair] - theirs[pair - 1] - 2
            score -= GAP_OPEN + (gap - 1) * GAP_EXTEND if gap else 0
        score = max(score, 0.0) + scale * table[query[ours[pair]], target[theirs[pair]]]
        best = max(best, score)
    return best


@kernel
def _composition(codes: Codes, places: Integers) -> NDArray[np.float64]:
    counts = np.zeros(UNKNOWN + 1)
    for code, share in enumerate(BACKGROUND):
        counts[code] = _PSEUDOCOUNTS * share
    for code in codes[max(places[0] - _FLANK, 0) : places[-1] + 1 + _FLANK]:
        counts[code] += 1
    return counts


@kernel
def _lambda(
    ours: NDArray[np.float64], theirs: NDArray[np.float64], table: NDArray[np.int8]
) -> float:
    """The positive x at which exp(x * score) has mean 1, by bisection; 0 if there is none."""
    pairs = np.zeros(HIGHEST - LOWEST + 1)
    for left in range(UNKNOWN):
        for right in range(UNKNOWN):
            pairs[table[left, right] - LOWEST] += ours[left] * theirs[right]
    low, high = 0.0, 1.0
    for _ in range(14):
        middle, excess = (low + high) / 2, 0.0
        for score in range(LOWEST, HIGHEST + 1):
            excess += pairs[score - LOWEST] * (np.exp(middle * score) - 1)
        low, high = (low, middle) if excess > 0 else (middle, high)
    return low
