"""The loader that ESM-2's rows in the table of encoders name."""

from pathlib import Path

from foldline.encoders.lazy import Encode
from foldline.encoders.table import Esm2


def load(size: Esm2, checkpoint: Path | None, device: str) -> Encode:
    if device != "cpu":
        from foldline.encoders.esm.gpu import TorchEncoder

        return TorchEncoder(size, checkpoint, device)
    from foldline.encoders.esm.encoder import Encoder

    return Encoder(size, checkpoint)
