"""Where foldline keeps its files, and how it writes them safely."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from foldline.errors import InputError

PACKAGE_DATA = Path(__file__).parent / "data"


def cache_folder() -> Path:
    """The folder for fetched models and libraries; ``FOLDLINE_CACHE`` overrides it."""
    return Path(os.environ.get("FOLDLINE_CACHE") or user_cache_path("foldline")).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of ``path`` if the block succeeds."""
    path = path.resolve()  # write through a link, not over it
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if str(error.filename) == str(scratch):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        scratch.unlink(missing_ok=True)


def safe_name(identifier: str) -> str:
    """An id as a file name that stays in its folder and is legal on any system."""
    name = re.sub(r"[^A-Za-z0-9_.+-]|^[.-]|\.$", "_", identifier)[:150] or "_"
    return f"_{name}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name) else name


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    def identity(path: Path) -> tuple[int, int]:
        return path.stat().st_dev, path.stat().st_ino

    read = {identity(path) for path in inputs if path.is_file()}
    for out in outputs:
        if out.is_file() and identity(out) in read:
            raise InputError(f"{out} is also an input, and would be lost. Name another output.")
