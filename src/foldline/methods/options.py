"""The options that decide a prediction. It loads no numerical library."""

import dataclasses
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from foldline.core.dates import parse_date
from foldline.core.errors import InputError
from foldline.core.options import Name, declared, listed, option
from foldline.encoders.table import DEFAULT_ENCODER, DEVICES, ENCODERS
from foldline.methods.table import ALTERNATES, METHODS, MethodSpec

if TYPE_CHECKING:
    from foldline.decoding.structure import Objective
    from foldline.search.vote import WordOptions

# These say how to run a language model, and ask for nothing of a method that has none.
_HARMLESS = ("model", "device")
PAPERS_THRESHOLD = 80
_THRESHOLDS = ", ".join(f"{e.hybrid_threshold} for {e.name}" for e in ENCODERS.values())

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Options:
    method: str = option(
        "fused",
        "fused (the default): a language model, corrected from related structures. esm: the "
        "language model alone. templates: related structures alone. hybrid: templates where "
        "they look reliable, else the alternate. dnss: networks on a profile.",
        choices=METHODS,
    )
    model: str | None = option(
        None,
        f"The language model: {', '.join(f'{e.name} is {e.title}' for e in ENCODERS.values())}. "
        f"Larger is more accurate and slower. Default: {DEFAULT_ENCODER}.",
        choices=ENCODERS,
    )
    library: Name | Sequence[Name] | None = option(
        None,
        "Known structures to use as templates: a file, pdb, starter or none. Give several to "
        "combine them. Default: pdb if fetched, else the small starter library.",
        metavar="PATH|pdb|none",
        multiple=True,
    )
    before: date | str | None = option(
        None, "Use only templates released before this day.", metavar="YYYY-MM-DD"
    )
    undated: str | None = option(
        None, "What a date cut-off does with undated chains.", choices=("include", "exclude")
    )
    alternate: Name = option(
        "esm",
        "The hybrid's other method, or a file of another tool's predictions. Default: esm.",
        metavar="esm|dnss|FILE",
    )
    threshold: float | None = option(
        None,
        "The estimated per cent of right residues at which the hybrid takes templates. "
        f"Default with esm: {_THRESHOLDS}; otherwise {PAPERS_THRESHOLD}.",
        metavar="Q3",
        parse=float,
    )
    pssm: Name | None = option(
        None, "Profiles for dnss; a folder holds ID.pssm.", metavar="FILE|FOLDER"
    )
    blast_db: Name | None = option(None, "Make profiles for dnss with PSI-BLAST.", metavar="DB")
    weights: Name | Sequence[Name] = option(
        (),
        "Models from `foldline train`, in place of the shipped ones.",
        metavar="FILE",
        multiple=True,
    )
    checkpoint: Name | None = option(
        None, "Take ESM-2's model.safetensors from this folder, not the hub.", metavar="FOLDER"
    )
    words: "WordOptions | None" = option(
        None, "A foldline.WordOptions, to tune the word search of templates.", in_command=False
    )
    objective: "Objective | None" = option(
        None, "A foldline.Objective, to tune how templates are decoded.", in_command=False
    )
    device: str = option(
        "auto",
        "Where the language model runs. Default: an NVIDIA GPU if one is usable. "
        "mps, Apple's GPU, is untested.",
        choices=DEVICES,
    )

    def __post_init__(self) -> None:
        for name, declaration in declared(self).items():
            value, choices = getattr(self, name), declaration.choices
            if choices and value not in (*choices, getattr(type(self), name)):
                raise InputError(
                    f"{value!r} is no choice for {name}. Choose from: {', '.join(choices)}."
                )
            limits = declaration.limits
            if limits and value is not None and not limits[0] <= value <= limits[1]:
                raise InputError(f"Give {name} from {limits[0]} to {limits[1]:,}.")

    @property
    def cutoff(self) -> date | None:
        return parse_date(str(self.before)) if self.before else None

    @property
    def weight_files(self) -> list[Path]:
        return [Path(name) for name in listed(self.weights)]

    def methods(self) -> list[MethodSpec]:
        """The chosen method and, if it has one, its alternate."""
        chosen = METHODS[self.method]
        if "alternate" in chosen.options and self.alternate in ALTERNATES:
            return [chosen, METHODS[str(self.alternate)]]
        return [chosen]

    def reads(self, name: str) -> bool:
        return any(name in method.options for method in self.methods())

    def refuse_unread(self) -> None:
        """An option that would have no effect is a misunderstanding."""
        for field in dataclasses.fields(Options):
            name, value = field.name, getattr(self, field.name)
            readers = [method.name for method in METHODS.values() if name in method.options]
            given = set(listed(value)) - {"none"} if name == "library" else value != field.default
            if given and readers and not self.reads(name):
                cause = f"The {self.method} method does not use --{name.replace('_', '-')}."
                if name not in _HARMLESS:
                    raise InputError(f"{cause} Leave it out, or add --method {'|'.join(readers)}.")
                log.info(cause)
