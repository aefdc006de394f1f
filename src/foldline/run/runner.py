"""Share proteins among threads or a cluster, and return their predictions in order."""

import dataclasses
import functools
import itertools
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from foldline.core.options import Name, listed
from foldline.core.parallel import batched, ordered_map, usable_cores
from foldline.core.prediction import Prediction
from foldline.core.protein import Protein
from foldline.io.files import files_in
from foldline.library.locate import check_dates, library_paths
from foldline.library.store import Visibility
from foldline.methods.base import Job
from foldline.methods.table import ALTERNATES
from foldline.run.engine import Engine, Outcome
from foldline.run.forking import holding_off_forks
from foldline.run.settings import Settings

_TASK_RESIDUES_WITHOUT_ENCODER = 200
_GPU_TASK_RESIDUES = 16_000  # enough to fill one
# A cluster's tasks take seconds at the most, so that scheduling costs little and a lost one too.
_CLUSTER_FACTOR = 5
_PROCESSOR_TASKS_AHEAD = 8


class Runner:
    """All that the API, file runs and evaluation may ask of a loaded method."""

    def __init__(self, settings: Settings) -> None:
        settings.refuse_unread()
        self.settings = _pinned(settings)
        self.threads = settings.threads or usable_cores()
        # With a cluster this engine only checks the input, so it needs no GPU.
        local = {"device": "cpu"} if settings.scheduler else {}
        self._engine = Engine(dataclasses.replace(self.settings, **local))  # type: ignore[arg-type]
        self._encoder = self._engine.method.encoder
        self.libraries = self._engine.method.libraries
        self.provenance = self._engine.provenance
        check_dates(self.libraries, settings.cutoff, settings.undated)

    @property
    def device(self) -> str:
        if self._encoder is None:
            return "cpu"
        return self.settings.device if self.settings.scheduler else self._encoder.device

    def check(self, protein: Protein) -> None:
        """Raise now what would stop this protein's prediction later."""
        self._engine.method.check(protein)

    def predict(self, proteins: Iterable[Protein]) -> Iterator[Prediction]:
        visibility = Visibility(self.settings.cutoff, self.settings.undated == "include")
        return self.run(Job(protein, visibility) for protein in proteins)

    def run(self, jobs: Iterable[Job]) -> Iterator[Prediction]:
        """An error in ``jobs``, or in one of them, comes after all the results before it."""
        failures: list[Exception] = []
        tasks = batched(
            _until_failure(jobs, failures), lambda job: len(job.protein.sequence), self._task_size()
        )
        if self.settings.scheduler:
            from foldline.run.cluster import run_on_cluster

            outcomes = run_on_cluster(self.settings, self.provenance, tasks)
        else:
            outcomes = self._run_here(tasks)
        with closing(outcomes):
            for predictions, error in outcomes:
                yield from predictions
                if error:
                    raise error
        if failures:
            raise failures[0]

    def fingerprint(self) -> str:
        """Runs with the same one give the same bytes."""
        arithmetic = self._encoder.arithmetic if self._encoder else None
        return repr((self.provenance, arithmetic if self.device == "cpu" else self.device))

    def files(self) -> list[Path]:
        """The files, other than the sequences, that results depend on."""
        s = self.settings
        named = (*listed(s.library), *s.weight_files, s.alternate, s.pssm, s.checkpoint)
        return [file for path in named if isinstance(path, Path) for file in files_in(path)]

    def seconds_for(self, residues: int) -> float | None:
        """A first guess at the time on this machine's processor, where that sets the pace."""
        if self._encoder is None or self.device != "cpu" or self.settings.scheduler:
            return None
        return residues / (self._encoder.spec.rate * self.threads)

    def _task_size(self) -> int:
        if self.device != "cpu":
            return _GPU_TASK_RESIDUES
        size = self._encoder.spec.task_residues if self._encoder else _TASK_RESIDUES_WITHOUT_ENCODER
        return size * _CLUSTER_FACTOR if self.settings.scheduler else size

    def _run_here(self, tasks: Iterator[list[Job]]) -> Generator[Outcome, None, None]:
        # Fewer tasks than threads share them out. Even one runs in the pool, so Ctrl-C is heard.
        first = list(itertools.islice(tasks, self.threads))
        work = functools.partial(self._work, threads=self.threads // max(len(first), 1))
        ahead = self.threads * (_PROCESSOR_TASKS_AHEAD if self.device == "cpu" else 1) + 1
        pool = ThreadPoolExecutor(self.threads)
        try:
            yield from ordered_map(pool, work, itertools.chain(first, tasks), lambda: ahead)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _work(self, jobs: list[Job], threads: int) -> Outcome:
        with holding_off_forks():
            return self._engine.run(jobs, threads)


def _until_failure(jobs: Iterable[Job], failures: list[Exception]) -> Iterator[Job]:
    try:
        yield from jobs
    except Exception as error:
        failures.append(error)


def _pinned(settings: Settings) -> Settings:
    """Settings that mean the same in another process, whatever its working folder."""

    def absolute(name: Name | None) -> Path | None:
        return Path(name).absolute() if name else None

    changes: dict[str, Any] = {
        "pssm": absolute(settings.pssm),
        "checkpoint": absolute(settings.checkpoint),
        "weights": tuple(map(absolute, settings.weight_files)),
    }
    if settings.reads("library"):
        changes["library"] = tuple(library_paths(settings.library)) or "none"
    if settings.alternate not in ALTERNATES:
        changes["alternate"] = absolute(settings.alternate)
    if settings.scheduler and settings.device == "auto":
        changes["device"] = "cpu"  # or else workers with and without a GPU would mix results
    return dataclasses.replace(settings, **changes)
