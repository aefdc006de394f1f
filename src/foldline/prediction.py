"""What every method returns and every writer takes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldline.protein import Protein
from foldline.states import SS3, SS8, Floats, segments


@dataclass(frozen=True)
class TemplateMatch:
    """A library chain that supports a stretch. Ranges count from 1 and include both ends."""

    id: str
    start: int
    end: int
    template_start: int
    template_end: int
    identity: float  # per cent of the aligned residues


@dataclass(frozen=True, eq=False)
class Prediction:
    """One protein's result. What a method cannot give is ``None``."""

    protein: Protein
    method: str
    ss3: str
    ss8: str | None = None
    p3: Floats | None = field(default=None, repr=False)  # (length, 3) in the order HEC
    p8: Floats | None = field(default=None, repr=False)  # (length, 8) in the order HGIEBTSC
    confidence: Floats | None = field(default=None, repr=False)  # that ss3 is right
    disorder: Floats | None = field(default=None, repr=False)
    estimated_q3: float | None = None
    estimated_q8: float | None = None
    templates: tuple[TemplateMatch, ...] | None = None
    note: str | None = None

    @property
    def id(self) -> str:
        return self.protein.id

    @property
    def sequence(self) -> str:
        return self.protein.sequence

    def segments(self) -> list[tuple[str, int, int]]:
        """Helices and strands as (state, first, last), counted from 1."""
        return [(state, start + 1, end) for state, start, end in segments(self.ss3) if state != "C"]

    def table(self) -> dict[str, Any]:
        """Columns with a row for each residue: ``pandas.DataFrame(prediction.table())``."""
        length = len(self.sequence)
        absent = np.full((length, len(SS8)), np.nan, np.float32)
        p3, p8 = (absent if p is None else p for p in (self.p3, self.p8))
        return {
            "id": [self.id] * length,
            "position": np.arange(1, length + 1),
            "residue": list(self.sequence),
            "ss3": list(self.ss3),
            "ss8": list(self.ss8) if self.ss8 else [None] * length,
            "confidence": absent[:, 0] if self.confidence is None else self.confidence,
            "disorder": absent[:, 0] if self.disorder is None else self.disorder,
            **{f"p3_{state}": p3[:, index] for index, state in enumerate(SS3)},
            **{f"p8_{state}": p8[:, index] for index, state in enumerate(SS8)},
        }

    def _repr_svg_(self) -> str:
        # Jupyter looks for this method on the value, hence the one import against the flow.
        from foldline.report.figure import svg

        return svg(self)
