"""Residue codes and VTML200 scores (Müller, Spang & Vingron 2002), in thirds of a bit."""

import numpy as np
from numpy.typing import NDArray

from foldline.core.residues import AMINO_ACIDS, Alphabet
from foldline.core.states import Codes, Floats

LETTERS = AMINO_ACIDS + "BZX"
UNKNOWN = LETTERS.index("X")
# Pads the ends of chains, so that every residue is the centre of a word.
DUMMY = len(LETTERS)
HIGHEST, LOWEST = 15, -6

encode_residues = Alphabet(LETTERS).encode
_LOWER_TRIANGLE = """
 4
-2  7
-1  0  6
-1 -2  3  6
 1 -3 -2 -4 12
-1  2  1  1 -3  5
-1 -1  1  3 -4  2  5
 0 -2  0 -1 -2 -2 -1  8
-2  1  1  0 -2  2  0 -2  8
-1 -3 -4 -5  0 -3 -4 -6 -3  5
-2 -3 -4 -5 -3 -2 -4 -5 -2  3  5
-1  4  1  0 -4  2  1 -2  0 -3 -3  5
-1 -2 -3 -4 -1 -1 -3 -4 -3  2  3 -2  6
-3 -4 -4 -6 -3 -3 -5 -5  0  0  2 -5  1  8
 0 -1 -2 -1 -3 -1 -1 -2 -2 -4 -3 -1 -3 -4  9
 1 -1  1  0  1  0  0  0  0 -3 -3  0 -2 -3  0  4
 1 -1  0 -1  0  0 -1 -2 -1 -1 -2  0 -1 -3 -1  2  4
-4 -3 -5 -6 -6 -6 -6 -5 -1 -2 -1 -4 -3  3 -4 -4 -5 15
-3 -2 -2 -4  0 -3 -3 -5  3 -2 -1 -3 -2  5 -5 -2 -3  4  9
 0 -3 -3 -4  1 -2 -3 -4 -3  4  2 -3  2 -1 -3 -2  0 -4 -2  4
-1 -1  4  4 -3  1  2  0  0 -4 -4  0 -3 -5 -1  0  0 -5 -3 -3  6
-1  0  1  2 -3  3  3 -1  1 -3 -3  1 -2 -4 -1  0  0 -6 -3 -2  2  5
 0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  0  1
"""


def _score_table() -> NDArray[np.int8]:
    """Rows are query codes, columns library codes. It is 32 wide for vector look-ups."""
    table = np.full((DUMMY + 1, 32), -2, np.int8)
    rows, columns = np.tril_indices(DUMMY)
    table[rows, columns] = table[columns, rows] = np.array(_LOWER_TRIANGLE.split(), np.int8)
    # The query's padding matches padding a little better than a residue. The library's padding
    # never stands against a query residue: the search refuses such words outright. Its score here
    # is mild, since a very low sum would wrap around and pass the scan's filter.
    table[DUMMY, :DUMMY], table[DUMMY, DUMMY] = -1, 0
    return table


SCORES = _score_table()


def padded(codes: Codes, padding: int) -> Codes:
    dummies = np.full(padding, DUMMY, np.uint8)
    return np.concatenate((dummies, codes, dummies))


def word_distance(score: Floats, word_length: int) -> Floats:
    """The mean dissimilarity of a word's positions, from 0 to 1."""
    return np.asarray((HIGHEST - score / word_length) / (HIGHEST - LOWEST), np.float32)
