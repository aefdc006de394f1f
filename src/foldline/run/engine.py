"""One process's loaded method, and the route from a task's proteins to their predictions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from foldline import __version__
from foldline.core.errors import InputError
from foldline.core.prediction import Prediction
from foldline.core.protein import Protein
from foldline.methods.base import Job, load_method
from foldline.methods.options import Options
from foldline.run.recent import Recent


class Outcome(NamedTuple):
    """A task's predictions up to its first bad protein, and that protein's error."""

    predictions: list[Prediction]
    error: InputError | None = None


class Engine:
    """Safe to call from several threads."""

    def __init__(self, options: Options) -> None:
        self.method = load_method(options)
        self.provenance: dict[str, Any] = {"version": __version__, **self.method.describe()}
        self._signature = orjson.dumps(self.provenance)
        self._recent = Recent()

    def run(self, jobs: Sequence[Job], threads: int = 1) -> Outcome:
        """``threads`` share the work on these jobs."""
        try:
            return Outcome(self._predict(jobs, threads))
        except InputError:
            predictions = []
            try:
                for job in jobs:
                    predictions += self._predict([job], threads)
            except InputError as error:
                return Outcome(predictions, error)
            return Outcome(predictions)

    def _predict(self, jobs: Sequence[Job], threads: int) -> list[Prediction]:
        def compute(places: list[int]) -> list[Prediction]:
            # Remembered results must not keep a record's alignment or header alive.
            bare = [jobs[i]._replace(protein=Protein("", jobs[i].protein.sequence)) for i in places]
            return self.method.predict(bare, threads)

        keys = [(job.protein.sequence, self.method.sharing_key(job)) for job in jobs]
        if any(key is None for _, key in keys):
            made = self.method.predict(jobs, threads)
        else:
            made = self._recent.get(keys, compute)
        return [self._own_copy(p, job.protein) for p, job in zip(made, jobs, strict=True)]

    def _own_copy(self, prediction: Prediction, protein: Protein) -> Prediction:
        """Results share nothing mutable, with each other or with those that are remembered."""
        signed = {"protein": protein, "provenance": orjson.loads(self._signature)}
        return prediction.with_arrays(lambda _, values: values.copy(), **signed)
