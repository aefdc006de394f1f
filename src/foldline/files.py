"""Where foldline keeps its files, and how it writes them safely."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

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
    finally:
        scratch.unlink(missing_ok=True)
