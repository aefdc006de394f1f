"""Numba compilation, set up the same way for every kernel."""

import functools
import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from xxhash import xxh3_64_hexdigest

from foldline.core.cache import can_write, writable_cache

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *from (foldline[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the GIL, and keep the machine code for later runs.

    Plain loops are best. NumPy's searches and reductions compile slowly, and a kernel that uses
    them makes each later start import SciPy.
    """
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True)(function)
    if folder := _cache_of(function.__module__):
        # Numba reads this setting as it makes a cache, so the program's own code is not affected.
        before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        with suppress(RuntimeError):  # the folder looked writable, but is not
            compiled._cache = _QuickCache(function)
        numba.config.CACHE_DIR = before
    return cast(_Function, compiled)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba's own first imports all of its compiler, which takes a third of a cold start."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@functools.cache
def _cache_of(module: str) -> Path | None:
    """Numba watches only a kernel's own file, though it compiles in all that the file imports."""
    modules = [module]
    for name in modules:
        for origin, names in _IMPORT.findall(_source(name)):
            imported = [origin, *(f"{origin}.{each}" for each in re.findall(r"\w+", names))]
            modules += [each for each in imported if each not in modules and _source(each)]
    leaf = f"{module}-{xxh3_64_hexdigest(''.join(map(_source, modules)).encode())}"
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if chosen and can_write(Path(chosen, leaf)):
        return Path(chosen, leaf)
    return writable_cache(f"compiled/{leaf}")


@functools.cache
def _source(module: str) -> str:
    path = _ROOT / f"{module.replace('.', '/')}.py"
    return path.read_text("utf-8") if path.is_file() else ""


@functools.cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this processor; this happens once.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, compiling: event.Event) -> None:
        if str(compiling.data["dispatcher"].py_func.__module__).startswith("foldline."):
            _announce()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
