"""A hint to the C library's allocator."""

import numpy as np


def keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones for reuse.

    Otherwise each array faults in fresh pages, which takes a fifth of the encoder's time.
    """
    np.empty(30 << 20, np.uint8)
