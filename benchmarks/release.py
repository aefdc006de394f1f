"""This checkout against release 0.2.0, in alternating runs. That release also needs pyopal."""

import subprocess
import sys

from benchmarks.loads import fasta
from benchmarks.timing import command
from experiments.pages import CACHE, ROOT
from experiments.predictions import chains, library

RELEASE = "90f2f18"
ROUNDS = 3


def release():
    old = CACHE / RELEASE
    old.mkdir(exist_ok=True)
    packed = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "-xC", old], input=packed.stdout, check=True)
    human = [chain.sequence for chain in chains("natural/alphafold_test")]
    one = [next(sequence for sequence in human if len(sequence) >= 300)[:300]]
    loads = (
        ("fused", "large", human[:30]),
        ("fused", "tiny", human),
        ("esm", "tiny", human),
        ("fused", "large", one),
        ("fused", "tiny", one),
    )

    def took(root, method, model, sequences):
        python = ("ORT_DISABLE_TELEMETRY=1", f"PYTHONPATH={root / 'src'}", sys.executable)
        options = ["--method", method, "--model", model, "--device", "cpu"]
        options += ["--library", library().path if method == "fused" else "none"]
        arguments = ("predict", fasta("load", sequences), *options, "-o", CACHE / "out.jsonl")
        return command(*python, "-m", "foldline", *arguments, program="env")[0]

    rows = []
    for method, model, sequences in loads:
        for root in (old, ROOT):
            took(root, method, model, one)  # warms the caches
        rounds = [
            [took(root, method, model, sequences) for root in (old, ROOT)] for _ in range(ROUNDS)
        ]
        before, now = map(min, zip(*rounds, strict=True))
        size = f"{sum(map(len, sequences)):,}"
        rows.append(
            [f"{method}, {model}", size, f"{before:.2f}", f"{now:.2f}", f"{now / before:.2f}"]
        )
    yield "release", ["Run", "Residues", "0.2.0, seconds", "Now, seconds", "Ratio"], rows
