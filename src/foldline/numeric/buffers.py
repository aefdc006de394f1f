"""Working arrays. Each starts on a cache line, so that no vector is read from two."""

import math
import threading
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from foldline.core.states import Floats

_LINE = 64


@register_jitable  # type: ignore[untyped-decorator]
def aligned(count: int, dtype: Any) -> NDArray[Any]:
    """Not cleared. For kernels and for Python."""
    room = np.empty(count + _LINE, dtype)
    start = -np.int64(room.ctypes.data) % _LINE // room.itemsize
    return room[start : start + count]


class Buffer(threading.local):
    """Memory that is used again: a fresh array would cost a page fault every 4 kB.

    Each thread has its own, which goes with the thread or with the buffer.
    """

    def __init__(self) -> None:
        self._memory = np.empty(0, np.float32)

    def array(self, *shape: int) -> Floats:
        """Not cleared, and valid until this thread asks again."""
        size = math.prod(shape)
        if size > len(self._memory):
            self._memory = aligned(size + size // 4, np.float32)
        return self._memory[:size].reshape(shape)
