"""ESM-2 through torch, in batches. It is meant for a GPU, but runs on any torch device."""

import threading
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from foldline.errors import FoldlineError
from foldline.esm.encoder import fetch_checkpoint
from foldline.esm.sizes import CONTEXT, HEADS, Size, tokenize

_PAD, _MASK, _VOCABULARY = 1, 32, 33


class TorchEncoder:
    def __init__(
        self,
        size: Size,
        checkpoint_folder: Path | None = None,
        device: str = "cuda",
        dtype: torch.dtype = torch.float16,
    ) -> None:
        config = transformers.EsmConfig.from_dict(
            {
                "vocab_size": _VOCABULARY,
                "pad_token_id": _PAD,
                "mask_token_id": _MASK,
                "hidden_size": size.width,
                "intermediate_size": 4 * size.width,
                "num_hidden_layers": size.layers,
                "num_attention_heads": HEADS,
                "max_position_embeddings": CONTEXT + 4,
                "position_embedding_type": "rotary",
                "layer_norm_eps": 1e-5,
                "emb_layer_norm_before": False,
                "token_dropout": True,
            }
        )
        # The checkpoint's masked-language head is left unused, which transformers would report.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        folder = fetch_checkpoint(size, checkpoint_folder).parent
        model = transformers.EsmModel.from_pretrained(
            folder, config=config, add_pooling_layer=False, dtype=dtype, use_safetensors=True
        )
        self.model = torch.nn.Module.to(model, device).eval()
        self.device = device
        self.batch_tokens = 16_384
        self._turn = threading.Lock()

    def __call__(self, sequence: str, threads: int = 1) -> NDArray[np.float32]:
        return self.encode_all([sequence])[sequence].astype(np.float32)

    def encode_all(self, sequences: Iterable[str]) -> dict[str, NDArray[np.floating]]:
        """Threads take turns at the device, and do their other work in between."""
        todo = sorted(set(sequences), key=lambda sequence: (-len(sequence), sequence))
        features: dict[str, NDArray[np.floating]] = {}
        while todo:
            # Longest first; a batch ends where padding would exceed a third of a row.
            fitting = todo[: max(self.batch_tokens // (len(todo[0]) + 2), 1)]
            batch = [sequence for sequence in fitting if 3 * len(sequence) >= 2 * len(todo[0])]
            try:
                features |= zip(batch, self._run(batch), strict=True)
                del todo[: len(batch)]
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise FoldlineError(
                        "The GPU has too little free memory. Use a smaller --model or --device cpu."
                    ) from None
                self.batch_tokens = len(batch) * (len(batch[0]) + 2) // 2
        return features

    def _run(self, batch: list[str]) -> list[NDArray[np.floating]]:
        rows = [torch.from_numpy(tokenize(sequence)) for sequence in batch]
        tokens = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=_PAD)
        with self._turn, torch.inference_mode():
            tokens = tokens.to(self.device)
            hidden = self.model(tokens, attention_mask=tokens != _PAD).last_hidden_state.cpu()
        hidden = (hidden.float() if hidden.dtype == torch.bfloat16 else hidden).numpy()
        return [hidden[row, 1 : len(sequence) + 1] for row, sequence in enumerate(batch)]
