"""ESM-2 through torch. It is meant for a GPU, but runs on any torch device."""

import itertools
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention.varlen import varlen_attn

from foldline.core.errors import FoldlineError
from foldline.core.parallel import batched
from foldline.core.states import Floats
from foldline.encoders.esm.checkpoint import Checkpoint
from foldline.encoders.esm.source import fetch_checkpoint
from foldline.encoders.esm.tokens import HEADS, NORM_EPSILON, Pack
from foldline.encoders.table import Esm2

# From Ampere on, one call attends within all the sequences of a pack.
_FLASH_ATTENTION = (8, 0)
# One for all encoders: on Apple's GPU, two threads at once crash the process.
_TURN = threading.Lock()


class TorchEncoder:
    """Threads take turns at the device, and do their other work in between."""

    def __init__(
        self,
        size: Esm2,
        checkpoint_folder: Path | None = None,
        device: str = "cuda",
        dtype: torch.dtype = torch.float16,
    ) -> None:
        checkpoint = fetch_checkpoint(size, checkpoint_folder)
        try:
            with _TURN:
                self.model = Transformer(checkpoint, device, dtype)
        except torch.OutOfMemoryError:
            raise _too_little_memory() from None
        self.pack_tokens = 32_768

    def __call__(self, sequences: Iterable[str], threads: int = 1) -> Iterator[Floats]:
        """The last layer for each sequence, none longer than the context."""
        for batch in batched(sequences, lambda sequence: len(sequence) + 2, self.pack_tokens):
            pack = Pack.of(batch)
            rows = self._run(pack)
            if rows is not None:
                yield from (own.astype(np.float32) for own in pack.residues(rows))
            elif len(batch) > 1:
                self.pack_tokens = min(self.pack_tokens, int(pack.starts[-2]) // 2)
                yield from self(batch)
            else:
                raise _too_little_memory()

    def _run(self, pack: Pack) -> Floats | None:
        """None if memory runs out."""
        try:
            # The turn ends once the work is queued, so that the device never waits for the next.
            with _TURN, torch.inference_mode():
                hidden = self.model(pack)
                rows = hidden.to("cpu", non_blocking=hidden.is_cuda)
                copied = torch.cuda.Event(blocking=True) if hidden.is_cuda else None
                del hidden
                if copied:
                    copied.record()
        except RuntimeError as error:
            # Apple's GPU has no class of error for this.
            if isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error):
                return None
            raise
        if copied:
            copied.synchronize()
        return rows.numpy()


def _too_little_memory() -> FoldlineError:
    return FoldlineError(
        "The GPU has too little free memory.\nUse a smaller --model or --device cpu."
    )


class Transformer:
    def __init__(self, checkpoint: Checkpoint, device: str, dtype: torch.dtype) -> None:
        def placed(array: Floats) -> Tensor:
            return torch.from_numpy(array).to(device).to(dtype)

        def placed_layer(index: int) -> dict[str, tuple[Tensor, ...]]:
            steps = checkpoint.layer(index)._asdict()
            return {name: tuple(map(placed, terms)) for name, terms in steps.items()}

        self.embeddings = placed(checkpoint.embeddings())
        angles = torch.from_numpy(checkpoint.angles()).to(device)
        self.turns = torch.complex(angles.cos(), angles.sin())
        self.layers = list(map(placed_layer, range(checkpoint.size.layers)))
        self.last_norm = tuple(map(placed, checkpoint.last_norm()))

    def __call__(self, pack: Pack) -> Tensor:
        # Copies that do not block are safe only with CUDA.
        tokens, positions, starts = (
            torch.from_numpy(array).to(self.embeddings.device, non_blocking=self.embeddings.is_cuda)
            for array in (pack.tokens, pack.positions, pack.starts.astype(np.int32))
        )
        stream, turns = self.embeddings[tokens], self.turns[positions][:, None]
        lengths = np.diff(pack.starts).tolist()
        for layer in self.layers:
            normalised = _normalise(stream, *layer["attention_norm"])
            projected = self.product(normalised, layer, "attention_in")
            attended = _attend(projected, turns, starts, lengths)
            stream += self.product(attended, layer, "attention_out")
            normalised = _normalise(stream, *layer["feed_forward_norm"])
            hidden = functional.gelu(self.product(normalised, layer, "feed_forward_in"))
            stream += self.product(hidden, layer, "feed_forward_out")
        return _normalise(stream, *self.last_norm)

    def product(self, inputs: Tensor, layer: dict[str, tuple[Tensor, ...]], name: str) -> Tensor:
        return functional.linear(inputs, *layer[name])


def _normalise(stream: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return functional.layer_norm(stream, weight.shape, weight, bias, NORM_EPSILON)


def _attend(projected: Tensor, turns: Tensor, starts: Tensor, lengths: list[int]) -> Tensor:
    heads = projected.view(len(projected), 3 * HEADS, -1)
    pairs = torch.view_as_complex(heads[:, : 2 * HEADS].float().unflatten(2, (-1, 2)))
    heads[:, : 2 * HEADS] = torch.view_as_real(pairs * turns).flatten(2)
    if heads.is_cuda and torch.cuda.get_device_capability(heads.device) >= _FLASH_ATTENTION:
        query, key, value = heads.chunk(3, 1)
        attended = varlen_attn(query, key, value, starts, starts, max(lengths), max(lengths))
        return cast(Tensor, attended).flatten(1)
    each = (own.chunk(3, 1) for own in heads.transpose(0, 1)[None].split(lengths, 2))
    attended = torch.cat(list(itertools.starmap(functional.scaled_dot_product_attention, each)), 2)
    return attended[0].transpose(0, 1).flatten(1)
