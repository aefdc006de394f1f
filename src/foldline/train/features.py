"""Encoder features kept on disk, so that training and experiments compute each once."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from foldline.esm.converted import VERSION
from foldline.esm.encoder import Encoder
from foldline.esm.sizes import Size
from foldline.files import cache_folder, replacing
from foldline.states import Floats


class CachedEncoder:
    """Stands in for an ``Encoder``. Features are stored in half precision."""

    def __init__(self, size: Size) -> None:
        self.size = size
        self.folder = cache_folder() / "features" / f"{size.name}-v{VERSION}"

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.size)

    def stored(self, sequence: str) -> NDArray[np.float16]:
        path = self.folder / f"{hashlib.sha1(sequence.encode()).hexdigest()}.npy"
        if not path.exists():
            (features,) = self._encoder([sequence])
            with replacing(path) as scratch:
                np.save(scratch, features.astype(np.float16))
        return np.asarray(np.load(path))

    def __call__(self, sequences: Iterable[str]) -> Iterator[Floats]:
        return (self.stored(sequence).astype(np.float32) for sequence in sequences)
