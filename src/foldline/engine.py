"""One process's loaded models and libraries, and the route from a protein to its prediction."""

import dataclasses
import functools
import itertools
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from foldline.combine.fusion import Evidence, Fusion
from foldline.combine.hybrid import hybrid
from foldline.dnss.method import Dnss
from foldline.dnss.sources import ProfileSource
from foldline.errors import InputError
from foldline.esm.device import resolve_device
from foldline.esm.encoder import Encoder
from foldline.esm.head import Head
from foldline.formats.predictions import PredictionSet
from foldline.prediction import Prediction
from foldline.protein import Protein
from foldline.recent import Recent
from foldline.settings import Settings
from foldline.states import Floats
from foldline.templates.library import Library, Selection, Visibility
from foldline.templates.method import TemplateMethod

if TYPE_CHECKING:
    from foldline.esm.gpu import TorchEncoder

Job = tuple[Protein, Visibility]

# Enough work in one call of ``Engine.run`` to fill a GPU.
GPU_TASK_RESIDUES = 16_000


def residues_of(job: Job) -> int:
    return len(job[0].sequence)


class Engine:
    """Safe to call from several threads. The encoder is fetched and loaded on first use."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.libraries = [Library(path) for path in settings.libraries]
        self.device = resolve_device(settings.device) if settings.uses("esm") else "cpu"
        if settings.uses("esm"):
            self.head = _head(settings)
        if settings.uses("fusion"):
            self.fusion = Fusion(self.head, settings.own_weights("fusion"))
        if settings.uses("templates"):
            own = settings.own_weights("templates")
            self.templates = TemplateMethod(settings.words, settings.objective, own)
        if settings.uses("dnss"):
            source = ProfileSource(settings.pssm, settings.blast_db)
            self.dnss = Dnss(source, settings.own_weights("dnss"))
        if isinstance(settings.alternate, Path):
            self.alternates = PredictionSet(settings.alternate)
        self._selections = functools.lru_cache(maxsize=4)(self._select)
        self._encoder: Encoder | TorchEncoder | None = None
        self._loading = threading.Lock()
        self._recent = Recent()

    @property
    def encoder(self) -> "Encoder | TorchEncoder":
        with self._loading:
            if self._encoder is None and self.device == "cuda":
                from foldline.esm.gpu import TorchEncoder

                self._encoder = TorchEncoder(self.head.size, self.settings.checkpoint)
            elif self._encoder is None:
                self._encoder = Encoder(self.head.size, self.settings.checkpoint)
            return self._encoder

    def check(self, protein: Protein) -> None:
        """Raise now what would stop this protein's prediction later."""
        if self.settings.uses("dnss"):
            self.dnss.source.check(protein)
        if isinstance(self.settings.alternate, Path):
            self.alternates.of(protein.id, protein.sequence)

    def run(self, jobs: Sequence[Job], threads: int = 1) -> list[Prediction]:
        """``threads`` share the work on these jobs."""

        def compute(places: Iterable[int]) -> list[Prediction]:
            return self._predict([jobs[place] for place in places], self.settings.method, threads)

        if self.settings.uses("dnss") or isinstance(self.settings.alternate, Path):
            return compute(range(len(jobs)))  # these depend on more than the sequence
        shared = self._recent.get([(protein.sequence, seen) for protein, seen in jobs], compute)
        return [dataclasses.replace(p, protein=job[0]) for p, job in zip(shared, jobs, strict=True)]

    def _predict(self, jobs: Sequence[Job], method: str | Path, threads: int) -> list[Prediction]:
        def encode(sequences: Iterable[str]) -> Iterator[Floats]:
            return self.encoder(sequences, threads)

        def alternate(places: list[int]) -> list[Prediction]:
            return self._predict([jobs[i] for i in places], self.settings.alternate, threads)

        proteins = [protein for protein, _ in jobs]
        match method:
            case "esm":
                return self.head.predict(proteins, encode)
            case "fused":
                found = self.head.logits([protein.sequence for protein in proteins], encode)
                return [self._fuse(*job, logits) for job, logits in zip(jobs, found, strict=True)]
            case "templates":
                return [
                    prediction
                    for seen, group in itertools.groupby(jobs, lambda job: job[1])
                    for prediction in self.templates.predict(
                        [protein for protein, _ in group], self._selections(seen), threads
                    )
                ]
            case "hybrid":
                templates = self._predict(jobs, "templates", threads)
                return hybrid(templates, alternate, self.settings.threshold)
            case "dnss":
                return [self.dnss.predict(protein) for protein in proteins]
        return [self.alternates.of(protein.id, protein.sequence) for protein in proteins]

    def _fuse(self, protein: Protein, visibility: Visibility, logits: Floats) -> Prediction:
        evidence = Evidence.gather(protein.sequence, self._selections(visibility))
        return self.fusion.predict(protein, logits, evidence)

    def _select(self, visibility: Visibility) -> list[Selection]:
        return [library.select(visibility) for library in self.libraries]


def _head(settings: Settings) -> Head:
    if not (own := settings.own_weights("esm")):
        return Head.shipped(settings.model or "large")
    head = Head(own)
    if settings.model not in (None, head.size.name):
        raise InputError(f"{own} was trained on the {head.size.name} model. Leave --model out.")
    return head
