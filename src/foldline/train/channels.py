"""Measure ESM-2's activation channels, for balancing the int8 graph."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from foldline.esm.graph import BALANCED_INPUTS, write_graph
from foldline.esm.sizes import CONTEXT, Size, tokenize
from foldline.runtime import open_session
from foldline.states import Floats


def measure_channels(checkpoint: Path, size: Size, sequences: Iterable[str]) -> Floats:
    """Each channel's mean, and its largest distance from that: (layers, 3, 2, width)."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tapped.onnx")
        write_graph(checkpoint, size, path, weight_bits=8, channels=None)
        session = open_session(path)
        summaries = []
        for sequence in sequences:
            _, *taps = session.run(None, {"tokens": tokenize(sequence[:CONTEXT])[None]})
            summaries.append([(tap[0].mean(0), tap[0].min(0), tap[0].max(0)) for tap in taps])
    means, lows, highs = np.moveaxis(np.array(summaries), 2, 0)
    centre = means.mean(0)
    reach = np.maximum(highs.max(0) - centre, centre - lows.min(0))
    return np.stack([centre, reach], 1).reshape(size.layers, len(BALANCED_INPUTS), 2, size.width)
