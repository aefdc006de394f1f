"""The public way to predict."""

import dataclasses
import functools
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import Any

from foldline.decode import Objective
from foldline.engine import GPU_TASK_RESIDUES, Engine, Job, residues_of
from foldline.errors import InputError
from foldline.formats.objects import as_protein
from foldline.parallel import batched, ordered_map, usable_cores
from foldline.prediction import Prediction
from foldline.settings import Settings
from foldline.templates.library import Visibility
from foldline.templates.locate import Name, check_dates
from foldline.templates.vote import WordOptions

# Residues in one task: few on a processor, to share work evenly, but more where each costs little.
_TASK_RESIDUES = {"tiny": 800, "small": 400}
_DEFAULT_TASK_RESIDUES = 200
_TASKS_AHEAD = {"cpu": 8, "cuda": 1}


class Predictor:
    """Loads its models and libraries once. docs/api.md describes the options."""

    def __init__(
        self,
        *,
        method: str = "fused",
        model: str | None = None,
        library: Name | Sequence[Name] | None = None,
        before: date | str | None = None,
        undated: str | None = None,
        alternate: Name = "esm",
        threshold: float = 80,
        pssm: Name | None = None,
        blast_db: Name | None = None,
        weights: Name | Sequence[Name] = (),
        checkpoint: Name | None = None,
        words: WordOptions | None = None,
        objective: Objective | None = None,
        threads: int | None = None,
        device: str = "auto",
        scheduler: str | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError("The number of threads must be 1 or more.")
        self.settings = Settings.resolve(
            method=method, model=model, library=library, before=before, undated=undated,
            alternate=alternate, threshold=threshold, pssm=pssm, blast_db=blast_db,
            weights=weights, checkpoint=checkpoint, words=words or WordOptions(),
            objective=objective or Objective(), device=device,
        )  # fmt: skip
        self.threads = threads or usable_cores()
        self.scheduler = scheduler
        # On a cluster this engine only checks the input, so it needs no GPU.
        local = dataclasses.replace(self.settings, device="cpu") if scheduler else self.settings
        self.engine = Engine(local)
        check_dates(self.engine.libraries, self.settings.before, undated)

    def predict(self, sequence: object) -> Prediction:
        """One string, ``Protein``, or Biopython or Biotite sequence."""
        (prediction,) = self.predict_many([sequence])
        return prediction

    def predict_many(self, sequences: Iterable[object]) -> Iterator[Prediction]:
        """Results in input order. Only a little of ``sequences`` is read ahead."""
        if isinstance(sequences, str | os.PathLike):
            raise InputError("predict_many takes a list of sequences, or foldline.read(path).")
        if isinstance(sequences, Mapping):
            sequences = sequences.items()
        visibility = Visibility(self.settings.before, self.settings.undated == "include")
        proteins = (as_protein(sequence, number) for number, sequence in enumerate(sequences, 1))
        return self.run((protein, visibility) for protein in proteins)

    def run(self, jobs: Iterable[Job]) -> Iterator[Prediction]:
        """As ``predict_many``, for proteins that each see their own part of the libraries."""
        if self.scheduler:
            from foldline.cluster import run_on_cluster

            yield from run_on_cluster(self.scheduler, self.settings, jobs)
            return
        device = self.engine.device
        residues = _TASK_RESIDUES.get(self.settings.model or "", _DEFAULT_TASK_RESIDUES)
        tasks = batched(jobs, residues_of, GPU_TASK_RESIDUES if device == "cuda" else residues)
        # Fewer tasks than threads share them out. Even one runs in the pool, so Ctrl-C is heard.
        first = list(itertools.islice(tasks, self.threads))
        work = functools.partial(self.engine.run, threads=self.threads // max(len(first), 1))
        tasks = itertools.chain(first, tasks)
        pool = ThreadPoolExecutor(self.threads)
        try:
            ahead = self.threads * _TASKS_AHEAD[device] + 1
            for predictions in ordered_map(pool, work, tasks, lambda: ahead):
                yield from predictions
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def predict(sequence: object, **options: Any) -> Prediction:
    """Predict one protein with ``Predictor``'s options. For more, keep a ``Predictor``."""
    protein = as_protein(sequence, 1)
    return Predictor(**options).predict(protein)
