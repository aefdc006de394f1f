"""The table of encoders. It loads no numerical library, so that ``--help`` is instant."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from foldline.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class EncoderSpec:
    name: str  # as --model takes it, and as model files name it
    title: str
    width: int  # features for each residue
    context: int  # the most residues that it reads at once
    sha256: str  # of the published weights
    rate: int  # round residues a second on one laptop core, to guess a run's length
    task_residues: int  # in one thread's task: few, to share work evenly, unless each costs little
    head_width: int  # of a head trained on it
    head_dropout: float  # the wider the features, the sooner a head overfits
    hybrid_threshold: int = 80  # the better the model, the surer templates must be to replace it
    loader: str  # "module:function", which takes this row, a checkpoint folder and a device

    def checksum(self, checkpoint: Path | None) -> str:
        """The SHA-256 of the weights in this folder, or of the published ones."""
        return self.sha256

    def processor_arithmetic(self) -> str:
        """Names the rounding on this machine's processor, if that depends on its kind."""
        return "cpu"


@dataclass(frozen=True, kw_only=True)
class Esm2(EncoderSpec):
    HEADS: ClassVar[int] = 20

    context: int = 1022
    loader: str = "foldline.encoders.esm.load:load"
    repository: str
    revision: str
    layers: int
    download_bytes: int

    @property
    def attention_width(self) -> int:
        return self.width // self.HEADS

    def checksum(self, checkpoint: Path | None) -> str:
        from foldline.encoders.esm.source import source_checksum

        return source_checksum(self, checkpoint)

    def processor_arithmetic(self) -> str:
        from foldline.encoders.esm.products import best_variant

        return best_variant().arithmetic


ESM2 = {
    size.name: size
    for size in (
        Esm2(
            name="tiny", title="ESM-2 8M", layers=6, width=320, rate=8000, task_residues=3000,
            head_width=128, head_dropout=0.06, repository="facebook/esm2_t6_8M_UR50D",
            revision="c731040fcd8d73dceaa04b0a8e6329b345b0f5df", download_bytes=31_384_292,
            sha256="24c5fa474c48f3b754b86efe752d5f189d2bcd88190fa2270fc92b2ef3034189",
        ),
        Esm2(
            name="small", title="ESM-2 35M", layers=12, width=480, rate=2500, task_residues=400,
            head_width=128, head_dropout=0.08, repository="facebook/esm2_t12_35M_UR50D",
            revision="6fbf070e65b0b7291e7bbcd451118c216cff79d8", download_bytes=136_008_798,
            sha256="e35647818e0e064351d4531ed480d225a002567b4b2b93ad3a9246d753150fc0",
        ),
        Esm2(
            name="medium", title="ESM-2 150M", layers=30, width=640, rate=750, task_residues=200,
            head_width=160, head_dropout=0.1, repository="facebook/esm2_t30_150M_UR50D",
            revision="a695f6045e2e32885fa60af20c13cb35398ce30c", download_bytes=595_257_706,
            hybrid_threshold=85,
            sha256="c3f1da8aea53bddd32c246c86168c23b9fd72341fb9db9a94436f855f5053566",
        ),
        Esm2(
            name="large", title="ESM-2 650M", layers=33, width=1280, rate=260, task_residues=200,
            head_width=192, head_dropout=0.1, repository="facebook/esm2_t33_650M_UR50D",
            revision="08e4846e537177426273712802403f7ba8261b6c", download_bytes=2_609_506_392,
            hybrid_threshold=94,
            sha256="a08adabb949fa67ad3c14b509d04fd60368b35007b0095e3358f81200c4f4db0",
        ),
    )
}  # fmt: skip
ENCODERS: dict[str, EncoderSpec] = {**ESM2}
DEFAULT_ENCODER = "large"
DEVICES = ("auto", "cpu", "cuda", "mps")


def encoder_named(name: str) -> EncoderSpec:
    if name not in ENCODERS:
        raise InputError(f"There is no model {name!r}. Choose from: {', '.join(ENCODERS)}.")
    return ENCODERS[name]
