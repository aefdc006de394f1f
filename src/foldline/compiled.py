"""Numba compilation, set up the same way for every kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the GIL, and keep the machine code for later runs."""
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # neither the package nor the home folder can be written
        return cast(_Function, numba.njit(nogil=True)(function))
