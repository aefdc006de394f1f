"""ESM-2 on the processor, with its products in 8 bits."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from foldline.core.parallel import batched, mapper
from foldline.core.states import Floats
from foldline.encoders.esm.convert import VECTORS
from foldline.encoders.esm.converted import fetch_converted
from foldline.encoders.esm.layer import Weights, advance
from foldline.encoders.esm.products import PRODUCTS, Variant, best_variant, product_names
from foldline.encoders.esm.tokens import Pack
from foldline.encoders.esm.vectors import LANES
from foldline.encoders.table import Esm2
from foldline.numeric.buffers import Buffer

# Sequences are packed up to this many tokens, and then share each read of the weights.
_PACK_TOKENS = 1024
# A thread needs this many rows to be worth starting.
_FEWEST_ROWS = 32
# The most rows in a product: enough to hide reading the weights, few enough to stay in the cache.
_MOST_ROWS = 512


class Encoder:
    """Safe to call from several threads. A result depends on its own sequence alone."""

    def __init__(
        self, size: Esm2, checkpoint_folder: Path | None = None, variant: Variant | None = None
    ) -> None:
        variant = variant or best_variant()
        folder = fetch_converted(size, variant, checkpoint_folder)
        vectors, matrices = load_file(folder / VECTORS), variant.products.load(folder, size)
        self._layers, self._embeddings = size.layers, vectors["embeddings"]
        terms = [vectors[name].ravel() for name in product_names(size)]
        lengths = [(i * o * size.width**2, 3 * o * size.width) for i, o in PRODUCTS.values()]
        norms = itertools.product(range(size.layers), ("attention", "feed_forward"))
        cosines, sines = np.cos(vectors["angles"]), np.sin(vectors["angles"])
        self._weights = Weights(
            matrices,
            np.concatenate(terms),
            np.cumsum([(0, 0), *lengths * size.layers], axis=0),
            np.stack([*(vectors["{}.{}_norm".format(*n)] for n in norms), vectors["last_norm"]]),
            np.stack([np.dstack([cosines, cosines]), np.dstack([-sines, sines])], axis=1),
        )
        self._advance = advance.py_func if callable(matrices) else advance  # type: ignore[attr-defined]
        self._projected, self._hidden = Buffer(), Buffer()

    def __call__(self, sequences: Iterable[str], threads: int = 1) -> Iterator[Floats]:
        """The last layer for each sequence, none longer than the context."""
        for batch in batched(sequences, lambda sequence: len(sequence) + 2, _PACK_TOKENS):
            pack = Pack.of(batch)
            yield from pack.residues(self._forward(pack, threads))

    def _forward(self, pack: Pack, threads: int) -> Floats:
        stream = self._embeddings[pack.tokens]
        count, width = stream.shape
        projected = self._projected.array(2, count, 3 * width)

        def step(layers: tuple[int, int], first: int, last: int) -> None:
            room = self._hidden.array(min(last - first, _MOST_ROWS), 4 * width)
            self._advance(self._weights, layers, pack.starts, first, last, stream, projected, room)

        threads = max(min(threads, count // _FEWEST_ROWS), 1)
        edges = [round(index * count / threads / LANES) * LANES for index in range(threads)]
        with mapper(threads) as each:
            # Threads wait for each other after every step. One alone takes all steps at once.
            stops = range(0, self._layers + 2, 1 if threads > 1 else self._layers + 1)
            for layers in itertools.pairwise(stops):
                list(each(step, [layers] * threads, edges, [*edges[1:], count]))
        return stream
