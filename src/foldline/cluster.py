"""Predict on a Dask cluster. Workers need foldline, and the same paths as the client."""

import functools
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError

from foldline.engine import GPU_TASK_RESIDUES, Engine, Job, residues_of
from foldline.errors import FoldlineError, InputError
from foldline.parallel import batched, ordered_map
from foldline.prediction import Prediction
from foldline.settings import Settings

# Seconds of work a task at the most, so that scheduling costs little and a lost task too.
_TASK_RESIDUES = {"tiny": 3000, "small": 2000}
_DEFAULT_TASK_RESIDUES = 1000
_TASKS_A_THREAD = 4
_SECONDS_BETWEEN_COUNTS = 5

_loading = threading.Lock()


def run_on_cluster(address: str, settings: Settings, jobs: Iterable[Job]) -> Iterator[Prediction]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: `pip install 'foldline[cluster]'`.") from None
    try:
        client = distributed.Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check it.") from None

    @functools.lru_cache(maxsize=1)
    def in_flight(period: int) -> int:  # workers come and go
        return _TASKS_A_THREAD * max(int(sum(client.nthreads().values())), 1)

    residues = _TASK_RESIDUES.get(settings.model or "", _DEFAULT_TASK_RESIDUES)
    size = GPU_TASK_RESIDUES if settings.device == "cuda" else residues
    with client:
        results = ordered_map(
            client.get_executor(pure=False),
            functools.partial(_work, settings, settings.fingerprint()),
            batched(jobs, residues_of, size),
            lambda: in_flight(int(time.monotonic() / _SECONDS_BETWEEN_COUNTS)),
        )
        try:
            for predictions in results:
                yield from predictions
        except (distributed.KilledWorker, CancelledError, OSError) as error:
            raise FoldlineError(
                f"The cluster lost the work ({error}). Check it, then go on with --resume."
            ) from error


def _work(settings: Settings, fingerprint: str, jobs: list[Job]) -> list[Prediction]:
    with _loading:
        engine = _engine(settings, fingerprint)
    return engine.run(jobs)


@functools.lru_cache(maxsize=1)
def _engine(settings: Settings, fingerprint: str) -> Engine:
    """One for each worker process; the fingerprint renews it when a file has changed."""
    return Engine(settings)
