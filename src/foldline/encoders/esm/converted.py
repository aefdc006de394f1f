"""The cache of models converted for the processor, each named by the weights that it came from."""

import logging
import os
import shutil
from pathlib import Path

import numpy as np

from foldline.core.cache import cache_folder, can_write
from foldline.core.errors import StoredFileError
from foldline.encoders.esm.convert import convert
from foldline.encoders.esm.products import VARIANTS, Variant
from foldline.encoders.esm.source import fetch_checkpoint, mend_checkpoint, source_checksum
from foldline.encoders.table import ESM2, Esm2, encoder_named
from foldline.io.files import PACKAGE_DATA, files_checksum, scratch_folder

# Raise this when the conversion or its results change, so that users' caches are not reused.
VERSION = 3
_CHECKSUM = ".checksum"  # hidden, and so not among the files that it covers

log = logging.getLogger(__name__)


def fetch_model(size: str, *, checkpoint: str | os.PathLike[str] | None = None) -> Path:
    """Make a model ready for offline use on any processor, and return the cache folder."""
    model, folder = ESM2[encoder_named(size).name], Path(checkpoint) if checkpoint else None
    mend_checkpoint(model, folder)
    for variant in VARIANTS.values():
        path = _path(model, variant, folder)
        if path.exists() and not _is_whole(path):
            shutil.rmtree(path)
        fetch_converted(model, variant, folder)
    return cache_folder()


def fetch_converted(size: Esm2, variant: Variant, checkpoint_folder: Path | None = None) -> Path:
    """The converted model's folder, downloaded and converted first if need be."""
    path = _path(size, variant, checkpoint_folder)
    option = f" --checkpoint {checkpoint_folder}" if checkpoint_folder else ""
    remedy = f"`foldline model fetch {size.name}{option}`"
    if path.exists():
        if not _is_whole(path):
            raise StoredFileError(f"{path} is incomplete or damaged. Run {remedy}.")
        return path
    if not can_write(path.parent):
        raise StoredFileError(
            f"{path.parent} lacks this model and is read-only. Have its owner run {remedy}, "
            "or set FOLDLINE_CACHE to a folder of your own."
        )
    checkpoint = fetch_checkpoint(size, checkpoint_folder)
    log.info("Converting the %s model (%s); this happens once.", size.name, variant.name)
    channels = np.load(PACKAGE_DATA / f"channels-{size.name}.npy").astype(np.float32)
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(path.parent) as scratch:
        folder = scratch / "model"
        folder.mkdir()
        convert(checkpoint, folder, variant, channels)
        if path != _path(size, variant, checkpoint_folder):
            raise StoredFileError(f"{checkpoint.path} changed while it was read. Try again.")
        (folder / _CHECKSUM).write_text(files_checksum(folder))
        try:
            folder.rename(path)
        except OSError:
            if not _is_whole(path):  # otherwise another process finished first
                raise
    return path


def _path(size: Esm2, variant: Variant, checkpoint_folder: Path | None) -> Path:
    source = source_checksum(size, checkpoint_folder)[:16]
    return cache_folder() / "models" / f"{size.name}-v{VERSION}-{variant.name}-{source}"


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / _CHECKSUM).read_bytes() == files_checksum(folder).encode()
    except FileNotFoundError:
        return False
