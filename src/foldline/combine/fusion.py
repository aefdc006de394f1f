"""Learned fusion: a small network corrects the head's logits with the template evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldline.calibration import Calibration
from foldline.combine.evidence import template_evidence
from foldline.esm.head import DECODER, Head
from foldline.esm.sizes import blend, windows
from foldline.finish import Estimate, finish
from foldline.models import Model, Network, shipped
from foldline.prediction import Prediction, TemplateMatch
from foldline.protein import Protein
from foldline.states import Floats
from foldline.templates.library import Selection
from foldline.templates.relatives import find_relatives


@dataclass(frozen=True)
class Evidence:
    by_window: list[Floats | None]  # None where a window has no relative
    templates: tuple[TemplateMatch, ...]

    @classmethod
    def gather(
        cls, sequence: str, selections: Sequence[Selection], *, exhaustive: bool = False
    ) -> "Evidence":
        by_window, templates = [], []
        for window in windows(len(sequence)):
            relatives = find_relatives(sequence[window], selections, exhaustive=exhaustive)
            by_window.append(template_evidence(sequence[window], relatives) if relatives else None)
            templates += [relative.match(window.start) for relative in relatives]
        return cls(by_window, tuple(dict.fromkeys(templates)))

    def fuse(self, logits: Floats, network: Network) -> Estimate:
        if self.templates:
            pieces = [
                logits[window] if found is None else network(np.hstack([logits[window], found]))
                for window, found in zip(windows(len(logits)), self.by_window, strict=True)
            ]
            logits = blend(pieces, len(logits))
        return Estimate.from_logits(logits, self.templates)


class Fusion:
    def __init__(self, head: Head, weights: Path | None = None) -> None:
        model = Model(weights or shipped("fusion"), "fusion")
        self.head = head
        self.network = model.network("fusion")
        fitted = model.facts["calibrations"].get(head.size.name)
        self.calibration = Calibration(**fitted) if fitted else head.calibration

    def predict(self, protein: Protein, logits: Floats, evidence: Evidence) -> Prediction:
        estimate = evidence.fuse(logits, self.network)
        calibration = self.calibration if estimate.templates else self.head.calibration
        return finish(protein, "fused", estimate, DECODER, calibration)
