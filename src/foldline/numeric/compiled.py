"""Numba compilation, set up the same way for every kernel."""

import functools
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.codegen import get_host_cpu_features
from xxhash import xxh3_64_hexdigest

from foldline.core.cache import can_write, writable_cache

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^ *from (foldline[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(function: _Function) -> _Function:
    """Compile on first use, release the GIL, and keep the machine code for later runs."""
    folder = _cache_of(function.__module__)
    # Numba reads this setting as it wraps a function, so the program's own code is not affected.
    before, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder or "")
    try:
        return cast(_Function, numba.njit(nogil=True, cache=folder is not None)(function))
    except RuntimeError:  # the folder looked writable, but is not
        return cast(_Function, numba.njit(nogil=True)(function))
    finally:
        numba.config.CACHE_DIR = before


@functools.cache
def has_feature(name: str) -> bool:
    """Whether the processor that Numba compiles for has this feature, as LLVM names it."""
    features = numba.config.CPU_FEATURES
    return f"+{name}" in (get_host_cpu_features() if features is None else features).split(",")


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
