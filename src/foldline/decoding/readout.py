"""From a network's logits to the tracks beyond the states, in agreement with those."""

from collections.abc import Callable
from typing import Any

import numpy as np

from foldline.core.residues import largest_areas
from foldline.core.states import SS3, Codes, Floats, as_bytes
from foldline.core.tracks import TRACKS, Track
from foldline.decoding.calibration import sigmoid
from foldline.decoding.estimate import Estimate
from foldline.decoding.topology import in_membrane
from foldline.decoding.torsions import HELICAL, best_angles
from foldline.numeric.compiled import kernel

_MOST_DISORDER_IN_MEMBRANE = 0.25
_CROSSING_LETTERS = tuple(b"HB")
# Each needs an atom of a neighbour: phi of the residue before, psi of the one after.
_WITHOUT_ANGLE = {"phi": slice(1), "psi": slice(-1, None)}


def read_out(estimate: Estimate, three: Codes) -> dict[str, Any]:
    """``three`` is the decoded structure."""
    logits = estimate.logits
    if "disorder" not in logits and "unresolved" in logits:
        # A head that has seen only structures knows disorder as what they leave unresolved.
        logits = {**logits, "disorder": logits["unresolved"]}
    tracks = {
        name: _READOUTS[track.learnt_as](track, logits[name], estimate, three)
        for name, track in TRACKS.items()
        if name in logits and track.learnt_as
    }
    if "rsa" in tracks:
        tracks["asa"] = tracks["rsa"] * largest_areas(estimate.sequence)
    return tracks


def _fraction(track: Track, logits: Floats, estimate: Estimate, three: Codes) -> Floats:
    return np.asarray(track.low + (track.high - track.low) * sigmoid(logits[:, 0]), np.float32)


def _disorder(track: Track, logits: Floats, estimate: Estimate, three: Codes) -> Floats:
    disorder = sigmoid(logits[:, 0])
    if estimate.topology:
        _order_crossings(disorder, estimate.topology_shares, as_bytes(estimate.topology))
    return disorder


@kernel
def _order_crossings(disorder: Floats, topology_shares: Floats, letters: Codes) -> None:
    """What crosses a membrane is not disordered."""
    for i, letter in enumerate(letters):
        disorder[i] *= max(1 - in_membrane(topology_shares, i), 0)
        if letter in _CROSSING_LETTERS:
            disorder[i] = min(disorder[i], _MOST_DISORDER_IN_MEMBRANE)


def _angle(track: Track, logits: Floats, estimate: Estimate, three: Codes) -> Floats:
    helical = HELICAL.get(track.name, (track.low, track.high))
    angles = best_angles(logits, three == SS3.index("H"), *helical)
    angles[_WITHOUT_ANGLE.get(track.name, slice(0))] = np.nan
    return angles


_READOUTS: dict[str, Callable[[Track, Floats, Estimate, Codes], Any]] = {
    "fraction": _fraction,
    "signs": _disorder,
    "angle": _angle,
    "topology": lambda track, logits, estimate, three: estimate.topology,
}
