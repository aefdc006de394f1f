"""One step of ESM-2 for some rows: from a layer's attention up to the next one's.

Rows meet only in attention, so threads can share a step. With our own products this is one
kernel, which leaves the interpreter free. With ONNX Runtime's, the same code runs as Python.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from foldline.core.states import Floats
from foldline.encoders.esm import panels
from foldline.encoders.esm.attention import attend
from foldline.encoders.esm.products import PRODUCTS
from foldline.encoders.esm.rows import Quantised, add_and_normalise, quantise, quantised_gelu
from foldline.numeric.compiled import kernel

_ATTENTION_IN, _ATTENTION_OUT, _FEED_FORWARD_IN, _FEED_FORWARD_OUT = range(len(PRODUCTS))
_PRODUCT_COUNT = len(PRODUCTS)


class Weights(NamedTuple):
    """Products are counted on through the layers, and so are norms."""

    matrices: Any  # as a variant loads them
    terms: Floats  # each product's three rows, one product after another
    places: NDArray[np.int64]  # where each product begins in ``matrices`` and in ``terms``
    norms: Floats
    turns: Floats


@kernel
def advance(
    weights: Weights, layers: tuple[int, int], starts: NDArray[np.int64], first: int, last: int,
    stream: Floats, projected: Floats, room: Floats,
) -> None:  # fmt: skip
    """Each step in this range reads one half of ``projected``, and writes into the other.

    ``room`` is as wide as the widest product. Its rows are how many go through at once.
    """
    width = stream.shape[1]
    for layer in range(*layers):
        before = (layer - 1) * _PRODUCT_COUNT
        if layer:
            changes = attend(projected[1 - layer % 2], weights.turns, starts, first, last)
        else:
            changes = np.zeros((last - first, width), np.float32)
        blocks = -(-(last - first) // len(room))
        for block in range(blocks):
            start, end = block * (last - first) // blocks, (block + 1) * (last - first) // blocks
            change, own = changes[start:end], stream[first + start : first + end]
            if layer:
                hidden = room[: end - start]
                _product(weights, before + _ATTENTION_OUT, quantise(change), change)
                inputs = add_and_normalise(change, own, weights.norms[2 * layer - 1])
                _product(weights, before + _FEED_FORWARD_IN, inputs, hidden)
                _product(weights, before + _FEED_FORWARD_OUT, quantised_gelu(hidden), change)
            inputs = add_and_normalise(change, own, weights.norms[2 * layer])
            if 2 * layer + 1 < len(weights.norms):
                out = projected[layer % 2][first + start : first + end]
                _product(weights, layer * _PRODUCT_COUNT + _ATTENTION_IN, inputs, out)
            else:
                for row in range(len(own)):
                    for column in range(width):
                        own[row, column] = change[row, column]


def _product(weights: Weights, index: int, inputs: Quantised, out: Floats) -> None:
    """From Python. The kernel calls the form below."""
    codes, ranges = inputs
    weights.matrices(index, codes, out)
    panels.restore(ranges, weights.terms[weights.places[index, 1] :], out)


@overload(_product)  # type: ignore[untyped-decorator]
def _compiled_product(weights: Any, index: Any, inputs: Any, out: Any) -> Any:
    def product(weights: Any, index: Any, inputs: Any, out: Any) -> None:
        matrix, terms = weights.places[index]
        panels.multiply(inputs[0], inputs[1], weights.matrices[matrix:], weights.terms[terms:], out)

    return product
