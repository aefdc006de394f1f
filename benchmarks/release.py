"""This checkout against release 0.2.0, in alternating runs. That release also needs pyopal."""

import compileall
import functools
import subprocess
import sys

from benchmarks.loads import antibodies, dense_chains, fasta, human, shared_chains
from benchmarks.timing import ROUNDS, command
from experiments.pages import CACHE, ROOT
from foldline.io.read.table import write_chain_table

RELEASE = "90f2f18"
_LIBRARIES = {"shared": shared_chains, "dense": dense_chains}


@functools.cache
def _released():
    root = CACHE / RELEASE
    root.mkdir(exist_ok=True)
    packed = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, check=True, capture_output=True)
    subprocess.run(["tar", "-xC", root], input=packed.stdout, check=True)
    compileall.compile_dir(root / "src", quiet=1)
    return root


def _foldline(root, *arguments):
    python = ("ORT_DISABLE_TELEMETRY=1", f"PYTHONPATH={root / 'src'}", sys.executable)
    return command(*python, "-m", "foldline", *arguments, program="env")[0]


@functools.cache
def _built(root, name):
    path = CACHE / f"{name}-by-{root.name}.fllib"
    write_chain_table(_LIBRARIES[name](), CACHE / "chains.tsv")
    _foldline(root, "library", "build", CACHE / "chains.tsv", "-o", path)
    return path


def version_1_library(name):
    return _built(_released(), name)


def release():
    whole = human()
    one = [next(sequence for sequence in whole if len(sequence) >= 300)[:300]]
    loads = (
        ("fused, large", "large", whole[:30], "shared", True),
        ("esm, tiny", "tiny", whole, None, False),
        ("fused, tiny", "tiny", whole, "shared", True),
        ("fused, tiny, dense library", "tiny", whole, "dense", True),
        ("The same, with the library that 0.2.0 built", "tiny", whole, "dense", False),
        ("fused, tiny, dense library, antibodies", "tiny", antibodies(100), "dense", True),
        ("fused, large, one protein", "large", one, "shared", True),
        ("fused, tiny, one protein", "tiny", one, "shared", True),
    )

    def took(root, model, sequences, library, own):
        options = ["--model", model, "--device", "cpu", "-o", CACHE / "out.jsonl"]
        if library:
            options += ["--library", _built(root if own else _released(), library)]
        else:
            options += ["--method", "esm"]
        return _foldline(root, "predict", fasta("load", sequences), *options)

    rows, roots = [], (_released(), ROOT)
    for title, model, sequences, *library in loads:
        for root in roots:
            took(root, model, sequences[:2], *library)  # warms the caches
        rounds = [[took(root, model, sequences, *library) for root in roots] for _ in range(ROUNDS)]
        before, now = map(min, zip(*rounds, strict=True))
        figures = (f"{figure:.2f}" for figure in (before, now, before / now))
        rows.append([title, f"{sum(map(len, sequences)):,}", *figures])
        print(title, rounds, flush=True)
    yield "release", ["Run", "Residues", "0.2.0, seconds", "Now, seconds", "Times as fast"], rows
