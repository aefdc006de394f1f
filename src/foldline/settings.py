"""Everything that decides a prediction, checked and resolved to plain values."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from foldline import choices
from foldline.decode import Objective
from foldline.errors import InputError
from foldline.formats.table import parse_date
from foldline.stored import stored_kind
from foldline.templates.locate import Name, library_paths
from foldline.templates.vote import WordOptions

_TEMPLATE_METHODS = ("fused", "hybrid", "templates")


@dataclass(frozen=True)
class Settings:
    method: str
    model: str | None
    libraries: tuple[Path, ...]
    before: date | None
    undated: str | None
    alternate: str | Path
    threshold: float
    pssm: Path | None
    blast_db: str | None
    weights: tuple[Path, ...]
    checkpoint: Path | None
    words: WordOptions
    objective: Objective
    device: str

    def __post_init__(self) -> None:
        for name, allowed in (
            ("method", choices.METHODS),
            ("model", (*choices.MODELS, None)),
            ("device", choices.DEVICES),
            ("undated", (*choices.UNDATED, None)),
        ):
            if (value := getattr(self, name)) not in allowed:
                options = ", ".join(filter(None, allowed))
                raise InputError(f"{value!r} is no choice for {name}. Choose from: {options}.")
        if not 0 <= self.threshold <= 101:
            raise InputError("The threshold is an estimated Q3 in per cent. Give 0 to 100.")
        if self.method in ("templates", "hybrid") and not self.libraries:
            raise InputError(f"The {self.method} method needs a library. Name one, or use esm.")
        if self.alternate != "esm" and self.method != "hybrid":
            raise InputError("Only the hybrid has an alternate. Add --method hybrid.")
        if (self.pssm or self.blast_db) and not self.uses("dnss"):
            raise InputError("Only dnss reads profiles. Add --method dnss.")
        for path in self.weights:
            if not self.uses(kind := stored_kind(path).removesuffix(" model")):
                raise InputError(f"{path} is for {kind}, which {self.method} does not use.")

    @classmethod
    def resolve(
        cls,
        *,
        library: Name | Sequence[Name] | None,
        before: date | str | None,
        alternate: Name,
        pssm: Name | None,
        blast_db: Name | None,
        weights: Name | Sequence[Name],
        checkpoint: Name | None,
        **plain: Any,
    ) -> "Settings":
        """Paths become absolute, so that they mean the same on a cluster's workers."""
        weights = [weights] if isinstance(weights, str | os.PathLike) else weights
        return cls(
            libraries=tuple(library_paths(library)) if plain["method"] in _TEMPLATE_METHODS else (),
            before=parse_date(str(before)) if before else None,
            alternate=str(alternate)
            if alternate in ("esm", "dnss")
            else Path(alternate).absolute(),
            pssm=Path(pssm).absolute() if pssm else None,
            blast_db=os.fspath(blast_db) if blast_db else None,
            weights=tuple(Path(path).absolute() for path in weights),
            checkpoint=Path(checkpoint).absolute() if checkpoint else None,
            **plain,
        )

    def uses(self, part: str) -> bool:
        """Whether ``esm``, ``fusion``, ``templates`` or ``dnss`` may run."""
        parts = {"fused": ("esm", "fusion"), "hybrid": ("templates", self.alternate)}
        return part in parts.get(self.method, (self.method,))

    def own_weights(self, part: str) -> Path | None:
        return next((path for path in self.weights if stored_kind(path) == f"{part} model"), None)

    def files(self) -> list[Path]:
        """The files, other than the sequences, that results depend on."""
        named = [
            p
            for p in (*self.libraries, *self.weights, self.alternate, self.pssm)
            if isinstance(p, Path)
        ]
        return [f for path in named for f in (sorted(path.iterdir()) if path.is_dir() else [path])]

    def fingerprint(self) -> str:
        stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in self.files()]
        return repr((dataclasses.astuple(self), stamps))
