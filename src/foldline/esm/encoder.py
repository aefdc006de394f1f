"""Fetch an ESM-2 checkpoint, convert it once, and run it on the processor."""

import functools
import logging
import os
import shutil
import tempfile
import threading
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from foldline.errors import DownloadError, StoredFileError
from foldline.esm.sizes import Size, size_named, tokenize
from foldline.files import PACKAGE_DATA, cache_folder
from foldline.runtime import Session, open_session

CHECKPOINT = "model.safetensors"
# Raise this when the graph changes, so that graphs in users' caches are not reused.
_GRAPH_VERSION = 1

log = logging.getLogger(__name__)


class Encoder:
    """ESM-2's last layer for one window of a sequence. Safe to call from several threads."""

    def __init__(self, size: Size, checkpoint_folder: Path | None = None) -> None:
        self._graph = fetch_graph(size, checkpoint_folder)
        self._sessions: dict[int, Session] = {}
        self._opening = threading.Lock()

    def __call__(self, sequence: str, threads: int = 1) -> NDArray[np.float32]:
        # One sequence a call: the activations' scale is set per call.
        (features,) = self._session(threads).run(None, {"tokens": tokenize(sequence)[None]})
        return np.asarray(features[0, 1:-1])

    def _session(self, threads: int) -> Session:
        with self._opening:
            if threads not in self._sessions:
                self._sessions[threads] = open_session(self._graph, threads)
            return self._sessions[threads]


def fetch_model(size: str, *, checkpoint: str | os.PathLike[str] | None = None) -> Path:
    """Make a model ready for offline use on any processor, and return the cache folder."""
    model, folder = size_named(size), Path(checkpoint) if checkpoint else None
    cached = cache_folder() / "checkpoints" / size / CHECKPOINT
    if cached.exists() and cached.stat().st_size != model.download_bytes:
        cached.unlink()
    for bits in (8, 7):
        path = graph_path(model, bits)
        if path.parent.exists() and not _is_whole(path):
            shutil.rmtree(path.parent)
        fetch_graph(model, folder, bits)
    return cache_folder()


def _sizes(graph: Path) -> str:
    """The graph's checksum and its weights' size: reading all weights would slow each start."""
    return f"{xxh3_64_hexdigest(graph.read_bytes())} {graph.with_suffix('.weights').stat().st_size}"


def _is_whole(graph: Path) -> bool:
    try:
        return graph.with_suffix(".sizes").read_text() == _sizes(graph)
    except FileNotFoundError:
        return False


def graph_path(size: Size, bits: int) -> Path:
    return cache_folder() / "models" / f"{size.name}-v{_GRAPH_VERSION}-{bits}bit" / "encoder.onnx"


def fetch_graph(size: Size, checkpoint_folder: Path | None = None, bits: int | None = None) -> Path:
    """The cached int8 graph, downloaded and converted first if need be."""
    bits = bits or safe_weight_bits()
    path = graph_path(size, bits)
    if path.parent.exists():
        if not _is_whole(path):
            raise StoredFileError(
                f"{path.parent} is incomplete or damaged. Run `foldline model fetch {size.name}`."
            )
        return path
    from foldline.esm.graph import write_graph

    checkpoint = fetch_checkpoint(size, checkpoint_folder)
    log.info("Converting the %s model to %d bits; this happens once.", size.name, bits)
    channels = np.load(PACKAGE_DATA / f"channels-{size.name}.npy").astype(np.float32)
    path.parent.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=path.parent.parent) as scratch:
        folder = Path(scratch, "graph")
        folder.mkdir()
        write_graph(checkpoint, size, folder / path.name, weight_bits=bits, channels=channels)
        (folder / path.name).with_suffix(".sizes").write_text(_sizes(folder / path.name))
        try:
            folder.rename(path.parent)
        except OSError:
            if not _is_whole(path):  # otherwise another process finished first
                raise
    return path


def fetch_checkpoint(size: Size, folder: Path | None = None) -> Path:
    """The checkpoint in ``folder``, or else the hub's at the pinned revision."""
    path = (folder or cache_folder() / "checkpoints" / size.name) / CHECKPOINT
    if folder is None and not path.exists():
        _download(size, path.parent)
    if not path.exists() or path.stat().st_size != size.download_bytes:
        raise StoredFileError(
            f"{path} is missing, cut short or not the {size.name} model: expected the "
            f"{size.download_bytes:,} bytes of {size.repository}. "
            f"Run `foldline model fetch {size.name}`."
        )
    return path


def _download(size: Size, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    log.info("Downloading %s (%.0f MB) to %s.", size.repository, size.download_bytes / 1e6, folder)
    try:
        hf_hub_download(size.repository, CHECKPOINT, revision=size.revision, local_dir=folder)
    except Exception as error:  # the hub client passes on its HTTP library's own errors
        raise DownloadError(
            f"Could not download {size.repository}: {error}\nOn a machine without a network, "
            f"run `foldline model fetch {size.name}` elsewhere and copy {cache_folder()} here."
        ) from error


@functools.cache
def safe_weight_bits() -> int:
    """8, or 7 where pairs of 8-bit products saturate 16 bits (x86 without VNNI)."""
    session = open_session(PACKAGE_DATA / "saturation-probe.onnx")
    activations = np.full((4, 64), 255, np.uint8)
    weights = np.full((64, 16), 127, np.int8)
    (sums,) = session.run(None, {"activations": activations, "weights": weights})
    return 8 if (sums == 255 * 127 * 64).all() else 7
