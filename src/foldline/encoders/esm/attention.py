"""Attention within each sequence of a pack, with its products in bytes.

Each channel of a sequence's keys and values has a scale of its own, and so has each query.
"""

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Floats
from foldline.encoders.esm.heads import round_keys, round_values, transpose, turn
from foldline.encoders.esm.tokens import CONTEXT, HEADS
from foldline.encoders.esm.vectors import CHUNK, LANES, ROWS, attend_lanes
from foldline.numeric.buffers import aligned
from foldline.numeric.compiled import kernel

_TOKENS = CONTEXT + 2


@kernel
def attend(
    projected: Floats, turns: Floats, starts: NDArray[np.int64], first: int, last: int
) -> Floats:
    """The result for rows ``first`` to ``last``.

    A row of ``projected`` has the queries, keys and values. Queries times keys are scores in bits.
    """
    stride = projected.shape[1]
    whole = stride // 3
    width = whole // HEADS
    # A block's spare lanes spill over the rows after it, before those are computed.
    attended: Floats = aligned((last - first + LANES) * whole, np.float32)
    gathered, lanes = aligned(_TOKENS * width, np.float32), aligned(width * LANES, np.float32)
    keys, values = aligned(_TOKENS * width, np.uint8), aligned(_TOKENS * width, np.int8)
    key_steps, value_scales = np.empty(width, np.float32), np.empty(2 * width, np.float32)
    queries, present = aligned(width * LANES, np.int8), np.empty(_TOKENS, np.int8)
    scores, weights = aligned(CHUNK * LANES, np.int32), aligned(CHUNK * LANES, np.uint8)
    gathered[: width * LANES] = 0
    for sequence in range(len(starts) - 1):
        start, end = starts[sequence], starts[sequence + 1]
        count, padded = end - start, end - start + (start - end) % ROWS
        present[:count], present[count:padded] = 1, 0
        for head in range(HEADS if start < last and first < end else 0):
            at = start * stride + head * width
            turn(projected, at + whole, stride, count, width, turns, 0, 1, gathered)
            round_keys(gathered, count, padded, width, keys, key_steps)
            turn(projected, at + 2 * whole, stride, count, width, turns, 0, 0, gathered)
            round_values(gathered, count, padded, width, values, value_scales)
            for block in range(max(start, first), min(end, last), LANES):
                used, row = min(min(end, last) - block, LANES), block - start
                turn(projected, at + row * stride, stride, used, width, turns, row, 1, gathered)
                transpose(gathered, LANES, width, lanes, 0, LANES)
                attend_lanes(
                    lanes, width, padded, keys, key_steps, values, value_scales, present,
                    queries, scores, weights,
                )  # fmt: skip
                out = (block - first) * whole + head * width
                transpose(lanes, width, LANES, attended, out, whole)
    return attended[: (last - first) * whole].reshape(last - first, whole)
