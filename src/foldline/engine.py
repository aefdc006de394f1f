"""One process's loaded models and libraries, and the route from a protein to its prediction."""

import dataclasses
import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from foldline.combine.fusion import Evidence, Fusion
from foldline.combine.hybrid import hybrid
from foldline.dnss.method import Dnss
from foldline.dnss.sources import ProfileSource
from foldline.errors import InputError
from foldline.esm.device import resolve_device
from foldline.esm.encoder import Encoder
from foldline.esm.head import Encode, Head
from foldline.esm.sizes import windows
from foldline.formats.predictions import PredictionSet
from foldline.prediction import Prediction
from foldline.protein import Protein
from foldline.settings import Settings
from foldline.states import Floats
from foldline.templates.library import Library, Selection, Visibility
from foldline.templates.method import TemplateMethod

if TYPE_CHECKING:
    from foldline.esm.gpu import TorchEncoder

Job = tuple[Protein, Visibility]

# Results are kept for this many recent residues, so that a repeated sequence is computed once.
_REMEMBERED_RESIDUES = 600_000
_RESIDUES_OF_OVERHEAD = 40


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
        self._recent = _Recent()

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
        """``threads`` work within each protein."""

        def encode(window: str) -> Floats:
            return ready[window].astype(np.float32) if ready else self.encoder(window, threads)

        ready = {}
        if self.device == "cuda" and self.settings.method != "hybrid":
            assert not isinstance(self.encoder, Encoder)
            sequences = [protein.sequence for protein, _ in jobs]
            ready = self.encoder.encode_all(s[w] for s in sequences for w in windows(len(s)))
        return [self._once(job, encode, threads) for job in jobs]

    def _once(self, job: Job, encode: Encode, threads: int) -> Prediction:
        protein, visibility = job
        compute = functools.partial(self._predict, protein, visibility, encode, threads)
        if self.settings.uses("dnss") or isinstance(self.settings.alternate, Path):
            return compute()  # these depend on more than the sequence
        shared = self._recent.get(protein.sequence, visibility, compute)
        return dataclasses.replace(shared, protein=protein)

    def _predict(
        self, protein: Protein, visibility: Visibility, encode: Encode, threads: int
    ) -> Prediction:
        def by(method: str | Path) -> Prediction:
            match method:
                case "esm":
                    return self.head.predict(protein, encode)
                case "dnss":
                    return self.dnss.predict(protein)
                case "templates":
                    return self.templates.predict(protein, self._selections(visibility), threads)
                case "fused":
                    evidence = Evidence.gather(protein.sequence, self._selections(visibility))
                    return self.fusion.predict(protein, encode, evidence)
                case "hybrid":
                    alternate = functools.partial(by, self.settings.alternate)
                    return hybrid(by("templates"), alternate, self.settings.threshold)
            return self.alternates.of(protein.id, protein.sequence)

        return by(self.settings.method)

    def _select(self, visibility: Visibility) -> list[Selection]:
        return [library.select(visibility) for library in self.libraries]


def _head(settings: Settings) -> Head:
    if not (own := settings.own_weights("esm")):
        return Head.shipped(settings.model or "large")
    head = Head(own)
    if settings.model not in (None, head.size.name):
        raise InputError(f"{own} was trained on the {head.size.name} model. Leave --model out.")
    return head


class _Recent:
    """Recent results, and those under way, by sequence."""

    def __init__(self) -> None:
        self._results: OrderedDict[tuple[str, Visibility], Future[Prediction]] = OrderedDict()
        self._residues = 0
        self._lock = threading.Lock()

    def get(
        self, sequence: str, visibility: Visibility, compute: Callable[[], Prediction]
    ) -> Prediction:
        key, mine = (sequence, visibility), Future[Prediction]()
        with self._lock:
            result = self._results.setdefault(key, mine)
            self._results.move_to_end(key)
            self._residues += (len(sequence) + _RESIDUES_OF_OVERHEAD) * (result is mine)
            while self._residues > _REMEMBERED_RESIDUES:
                (oldest, _), _ = self._results.popitem(last=False)
                self._residues -= len(oldest) + _RESIDUES_OF_OVERHEAD
        if result is not mine:
            # A failure, such as an interrupted download, is tried again and not remembered.
            return compute() if result.exception() else result.result()
        try:
            mine.set_result(compute())
        except BaseException as error:
            mine.set_exception(error)
        return mine.result()
