"""What an encoder is, and one that is fetched and loaded only when it is needed."""

import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from foldline.core.errors import StoredFileError
from foldline.core.states import Floats
from foldline.encoders.device import resolve_device
from foldline.encoders.table import EncoderSpec


class Encode(Protocol):
    def __call__(self, sequences: Iterable[str], threads: int = 1) -> Iterator[Floats]:
        """Features (length, width) for each sequence, none longer than the context."""


class LazyEncoder:
    """Safe to call from several threads. A GPU is tried at once; a processor loads on first use."""

    def __init__(self, spec: EncoderSpec, checkpoint: Path | None, device: str) -> None:
        self.spec = spec
        self.checksum = spec.checksum(checkpoint)  # the SHA-256 of the weights in use
        self._checkpoint = checkpoint
        self._loaded: Encode | None = None
        self._loading = threading.Lock()
        self.device = resolve_device(device, self._try_gpu)

    @property
    def arithmetic(self) -> str:
        """Results are the same bits wherever this and the checksum are the same."""
        return self.spec.processor_arithmetic() if self.device == "cpu" else self.device

    def __call__(self, sequences: Iterable[str], threads: int = 1) -> Iterator[Floats]:
        with self._loading:
            if self._loaded is None:
                self._loaded = self._load(self.device)
        return self._loaded(sequences, threads)

    def _try_gpu(self, device: str) -> None:
        encode = self._load(device)
        list(encode(["A" * self.spec.context]))
        self._loaded = encode

    def _load(self, device: str) -> Encode:
        encode: Encode = resolve_name(self.spec.loader)(self.spec, self._checkpoint, device)
        if self.spec.checksum(self._checkpoint) != self.checksum:
            raise StoredFileError(f"The weights in {self._checkpoint} have changed. Start again.")
        return encode
