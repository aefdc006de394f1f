"""What every method returns and every writer takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from foldline.core.protein import Protein
from foldline.core.provenance import provenance_column
from foldline.core.states import Floats, segments
from foldline.core.tracks import TRACKS

REGION_KINDS = ("signal_peptide", "membrane_helix", "membrane_strand", "disordered", "ordered")


@dataclass(frozen=True)
class TemplateMatch:
    """A library chain that supports a stretch. Ranges count from 1 and include both ends."""

    id: str
    start: int
    end: int
    template_start: int
    template_end: int
    identity: float  # per cent of the aligned residues
    evalue: float | None = None  # matches this good that chance would give; None for word votes


@dataclass(frozen=True)
class Region:
    """A stretch of the protein, counted from 1 with both ends included."""

    kind: str  # one of REGION_KINDS
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Prediction:
    """One protein's result. What a method cannot give is ``None``.

    Every name in the table of tracks is an attribute, with a letter, a number or a row of
    probabilities for each residue.
    """

    # The layer that draws fills this in, since imports may not point to it from here.
    draw: ClassVar[Callable[["Prediction"], str] | None] = None

    protein: Protein
    method: str
    ss3: str
    ss8: str | None = None
    p3: Floats | None = field(default=None, repr=False)  # (length, 3) in the order HEC
    p8: Floats | None = field(default=None, repr=False)  # (length, 8) in the order HGIEBTSC
    confidence: Floats | None = field(default=None, repr=False)  # that ss3 is right
    tracks: Mapping[str, Any] = field(default_factory=dict, repr=False)  # all others, by name
    estimated_q3: float | None = None
    estimated_q8: float | None = None
    templates: tuple[TemplateMatch, ...] | None = None
    note: str | None = None
    regions: tuple[Region, ...] | None = None  # in order; each residue is in exactly one
    provenance: dict[str, Any] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, protein: Protein, method: str, **values: Any) -> "Prediction":
        """From fields and tracks alike."""
        own = {name: values.pop(name) for name in cls.__match_args__ if name in values}
        return cls(protein, method, tracks=values, **own)

    def __getattr__(self, name: str) -> Any:
        if name not in TRACKS:
            raise AttributeError(f"A prediction has no {name!r}.")
        return self.tracks.get(name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *TRACKS})

    @property
    def id(self) -> str:
        return self.protein.id

    @property
    def description(self) -> str:
        return self.protein.description

    @property
    def sequence(self) -> str:
        return self.protein.sequence

    @property
    def numbering(self) -> tuple[str, ...] | None:
        return self.protein.numbering

    @property
    def best_template(self) -> TemplateMatch | None:
        """The one with the most identical residues."""
        return max(
            self.templates or (), key=lambda m: m.identity * (m.end - m.start + 1), default=None
        )

    def values(self) -> dict[str, Any]:
        """All that ``of`` takes after the method, in the order of a ``jsonl`` line."""
        fields = self.__match_args__[2:]
        place = fields.index("tracks")
        names = (*fields[:place], *TRACKS, *fields[place + 1 :])
        own = {**self.tracks, **vars(self)}
        return {name: own.get(name) for name in names}

    def with_arrays(self, change: Callable[[str, Floats], Floats], **fields: Any) -> "Prediction":
        """A copy with these ``fields``, in which each array is ``change(its name, it)``."""

        def changed(values: Mapping[str, Any]) -> dict[str, Any]:
            return {n: change(n, v) if isinstance(v, np.ndarray) else v for n, v in values.items()}

        fields = changed(vars(self)) | {"tracks": changed(self.tracks)} | fields
        return Prediction(**fields)

    def segments(self) -> list[tuple[str, int, int]]:
        """Helices and strands as (state, first, last), counted from 1."""
        return [(state, start + 1, end) for state, start, end in segments(self.ss3) if state != "C"]

    def region_kinds(self) -> list[str]:
        """The kind of each residue's region; empty without regions."""
        kinds = [""] * len(self.sequence) if self.regions else []
        for region in self.regions or ():
            kinds[region.start - 1 : region.end] = [region.kind] * (region.end - region.start + 1)
        return kinds

    def table(self) -> dict[str, Any]:
        """Columns with a row for each residue: ``pandas.DataFrame(prediction.table())``."""
        length = len(self.sequence)
        table = {
            "id": [self.id] * length,
            "position": self.protein.offset + np.arange(1, length + 1),
            "residue": list(self.sequence),
        }
        for track in TRACKS.values():
            values = getattr(self, track.name)
            if track.form == "letter":
                table[track.name] = list(values) if values else [None] * length
            else:
                absent = np.full((length, len(track.columns)), np.nan, np.float32)
                columns = (absent if values is None else values).reshape(length, -1).T
                table |= zip(track.columns, columns, strict=True)
        return table | {
            "region": self.region_kinds() if self.regions else [None] * length,
            "numbering": list(self.numbering) if self.numbering else [None] * length,
            "provenance": [cell or None for cell in provenance_column(self.provenance, length)],
        }

    def _repr_svg_(self) -> str | None:
        return Prediction.draw(self) if Prediction.draw else None
