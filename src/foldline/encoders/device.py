"""Choose between the processor and a GPU, without importing torch where there is no GPU."""

import ctypes
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec

from foldline.core.errors import FoldlineError, InputError

log = logging.getLogger(__name__)

_NEEDS = {
    "cuda": "No CUDA device is usable. It needs NVIDIA's driver",
    "mps": "No Apple GPU is usable. It needs a Mac with Apple silicon and macOS 14,",
}


def resolve_device(device: str, try_gpu: Callable[[str], object]) -> str:
    """torch also sees GPUs that it cannot use, so only ``try_gpu`` can tell, by not raising."""
    if device == "cpu":
        return device
    gpu, failed = "cuda" if device == "auto" else device, False
    try:
        if _sees_gpu(gpu):
            try_gpu(gpu)
            return gpu
    except Exception as error:  # torch has no error class of its own for this
        if device == gpu and isinstance(error, FoldlineError):
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        if device == gpu:
            raise InputError(f"The GPU cannot be used: {cause}. Use --device cpu.") from error
        log.warning("Using the processor, since the GPU cannot be used: %s.", cause)
        failed = True
    if device == gpu:
        raise InputError(
            f"{_NEEDS[gpu]} and `pip install 'foldline[gpu]'`; otherwise use --device cpu."
        )
    if failed:
        with suppress(Exception):  # others may need what the attempt took
            sys.modules["torch"].cuda.empty_cache()
    return "cpu"


def _sees_gpu(kind: str) -> bool:
    if kind == "cuda":
        try:
            ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        except OSError:
            return False
    if not find_spec("torch"):
        return False
    import torch

    return torch.cuda.is_available() if kind == "cuda" else torch.backends.mps.is_available()
