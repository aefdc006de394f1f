"""Tracks as text, without formatting each number anew."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foldline.core.prediction import Prediction
from foldline.core.states import Codes, Floats, as_bytes, spell
from foldline.core.tracks import TRACKS, Track


def as_saved(p: Prediction) -> Prediction:
    """With the decimals that jsonl keeps. Every format starts from these, so that a file made
    from saved results is the one that the run itself would have made."""
    return p.with_arrays(lambda name, values: values.round(TRACKS[name].decimals + 1))


def digits(fractions: Floats) -> str:
    """Tenths, from 0 to 9. NaN is a space."""
    tenths = np.where(np.isnan(fractions), 10, np.clip(10 * fractions, 0, 9))
    return spell(tenths.astype(np.uint8), "0123456789 ")


def spelled(track: Track, values: Floats) -> list[str]:
    """Each residue's number, or nothing for NaN."""
    return cells([(track, values)], len(values), "")


def cells(
    blocks: Sequence[tuple[Track, Floats | str | None]], length: int, separator: str
) -> list[str]:
    """For each residue, the tracks' columns, each after a separator."""
    parts, gap = [], as_bytes(separator)
    for track, values in blocks:
        text = _text(track, values, length)
        block = np.empty((*text.shape[:2], len(gap) + text.shape[2]), np.uint8)
        block[..., : len(gap)], block[..., len(gap) :] = gap, text
        parts.append(block.reshape(length, -1))
    parts.append(np.full((length, 1), ord("\n"), np.uint8))
    return np.hstack(parts).tobytes().replace(b"\0", b"").decode().splitlines()


def _text(track: Track, values: Floats | str | None, length: int) -> Codes:
    """(residues, columns, characters), padded with zero bytes."""
    if values is None:
        return np.empty((length, len(track.columns), 0), np.uint8)
    if isinstance(values, str):
        return as_bytes(values).reshape(length, 1, 1)
    scale = 10**track.decimals
    lowest, highest = round(scale * track.low), round(scale * track.high)
    steps = np.rint(scale * values.ravel()).clip(lowest, highest)
    places = np.where(np.isnan(steps), -1, steps - lowest).astype(np.intp)
    text = _spellings(lowest, highest, track.decimals)[places]
    return text.view(np.uint8).reshape(length, len(track.columns), -1)


@functools.cache
def _spellings(lowest: int, highest: int, decimals: int) -> NDArray[np.bytes_]:
    """Every number of a track's range, and last the empty cell."""
    numbers = (f"{step / 10**decimals:.{decimals}f}" for step in range(lowest, highest + 1))
    return np.array([*numbers, ""], "S")
