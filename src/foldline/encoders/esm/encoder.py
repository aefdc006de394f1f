"""ESM-2 on the processor, with its matrix products in 8 bits."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from foldline.core.parallel import batched, mapper
from foldline.core.states import Floats
from foldline.encoders.esm import rows
from foldline.encoders.esm.attention import quantised_attention
from foldline.encoders.esm.convert import VECTORS
from foldline.encoders.esm.converted import fetch_converted
from foldline.encoders.esm.products import Variant, best_variant
from foldline.encoders.esm.tokens import Pack
from foldline.encoders.esm.vectors import LANES
from foldline.encoders.table import Esm2
from foldline.numeric.buffers import Buffer

# Sequences are packed up to this many tokens. They then share each read of the weights, and each
# call from Python, at which threads queue for the interpreter.
_PACK_TOKENS = 1024
# Rows go through a layer in parts: enough to keep a thread busy, few enough to reuse memory.
_FEWEST_ROWS, _MOST_ROWS = 32, 1280


class Encoder:
    """Safe to call from several threads. A result depends on its own sequence alone."""

    def __init__(
        self, size: Esm2, checkpoint_folder: Path | None = None, variant: Variant | None = None
    ) -> None:
        variant = variant or best_variant()
        folder = fetch_converted(size, variant, checkpoint_folder)
        self._layers = size.layers
        self._vectors = load_file(folder / VECTORS)
        self._multiply = variant.products(folder, size)
        cosines, sines = np.cos(self._vectors["angles"]), np.sin(self._vectors["angles"])
        self._turns = np.stack([np.dstack([cosines, cosines]), np.dstack([-sines, sines])], axis=1)
        self._projected, self._results = (Buffer(), Buffer()), Buffer()

    def __call__(self, sequences: Iterable[str], threads: int = 1) -> Iterator[Floats]:
        """The last layer for each sequence, none longer than the context."""
        for batch in batched(sequences, lambda sequence: len(sequence) + 2, _PACK_TOKENS):
            pack = Pack.of(batch)
            yield from pack.residues(self._forward(pack, threads))

    def _forward(self, pack: Pack, threads: int) -> Floats:
        stream = self._vectors["embeddings"][pack.tokens]
        # A layer reads what the one before projected, while it writes for the next.
        projected = [room.array(len(stream), 3 * stream.shape[1]) for room in self._projected]

        def advance(layer: int, part: slice) -> None:
            """From the attention of the layer before up to this one's: rows meet only there."""
            own = stream[part]
            if layer:
                attended = quantised_attention(
                    projected[1 - layer % 2], self._turns, pack.starts, part.start, part.stop
                )
                change = self._feed_forward(layer - 1, attended, own)
            else:
                change = np.zeros_like(own)
            if layer == self._layers:
                rows.add_and_normalise(change, own, self._vectors["last_norm"])
                own[:] = change
                return
            inputs = rows.add_and_normalise(change, own, self._vectors[f"{layer}.attention_norm"])
            self._product(layer, "attention_in", inputs, projected[layer % 2][part])

        threads = max(min(threads, len(stream) // _FEWEST_ROWS), 1)
        count = -(-len(stream) // (threads * _MOST_ROWS)) * threads
        edges = [round(index * len(stream) / count / LANES) * LANES for index in range(count)]
        parts = list(itertools.starmap(slice, itertools.pairwise([*edges, len(stream)])))
        with mapper(threads) as each:
            for layer in range(self._layers + 1):
                list(each(functools.partial(advance, layer), parts))
        return stream

    def _feed_forward(self, layer: int, attended: rows.Quantised, stream: Floats) -> Floats:
        """Add attention's result to ``stream``, and return what the layer adds next."""
        change = self._product(layer, "attention_out", attended)
        inputs = rows.add_and_normalise(change, stream, self._vectors[f"{layer}.feed_forward_norm"])
        hidden = rows.quantised_gelu(self._product(layer, "feed_forward_in", inputs))
        return self._product(layer, "feed_forward_out", hidden)

    def _product(
        self, layer: int, name: str, inputs: rows.Quantised, out: Floats | None = None
    ) -> Floats:
        """Without ``out``, the result is valid until this thread's next product."""
        key = f"{layer}.{name}"
        terms = self._vectors[key]
        if out is None:
            out = self._results.array(len(inputs[0]), terms.shape[1])
        self._multiply(key, inputs, terms, out)
        return out
