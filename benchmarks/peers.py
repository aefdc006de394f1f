"""Against other programs, in alternating runs: as the processor is, and held to AVX2."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import foldline
from benchmarks.loads import crystallised
from benchmarks.timing import ROUNDS, predict
from experiments.pages import CACHE
from experiments.peers import rate, reprof
from experiments.predictions import library

# glibc has chosen its routines before anything is preloaded.
_PLAIN_GLIBC = "glibc.cpu.hwcaps=-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL"


def _ours(model, count, *options):
    sequences = crystallised()[:count]
    predict(sequences[:1], model, *options)  # warms the caches
    return sum(map(len, sequences)) / predict(sequences, model, *options)[0]


def _default_run(count):
    return _ours("large", count, "--library", library().path)


def _transformers(dtype, count):
    script = [sys.executable, "-m", "benchmarks.transformer", dtype, str(count)]
    return float(subprocess.run(script, check=True, capture_output=True).stdout)


def _rows(runs):
    """The first run is foldline's."""
    rounds = [[run() for run in runs.values()] for _ in range(ROUNDS)]
    print(rounds, flush=True)
    rates = list(map(max, zip(*rounds, strict=True)))
    ratios = [None, *(rates[0] / theirs for theirs in rates[1:])]
    return [[name, f"{own:,.0f}", x] for name, own, x in zip(runs, rates, ratios, strict=True)]


_HEADER = ["Run", "Residues a second", "foldline is this many times as fast"]
_DEFAULT = "The default run, start-up and templates included"
_FORWARD = "ESM-2 650M in transformers, {}, forward pass alone"


def peers():
    few = [foldline.Protein("q", sequence) for sequence in crystallised()[:12]]
    large = {
        _DEFAULT: lambda: _default_run(60),
        _FORWARD.format("float32"): lambda: _transformers("float32", 6),
        _FORWARD.format("bfloat16"): lambda: _transformers("bfloat16", 16),
    }
    tiny = {
        "esm with tiny on one core, start-up included": (
            lambda: _ours("tiny", None, "--method", "esm", "--threads", 1)
        ),
        "reprof on one core": lambda: rate(reprof, few),
    }
    yield "peers", _HEADER, _rows(large) + _rows(tiny)


def avx2():
    mask = CACHE / "only_avx2.so"
    source = Path(__file__).with_name("only_avx2.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", mask], check=True)
    runs = {
        _DEFAULT: lambda: _default_run(30),
        _FORWARD.format("float32"): lambda: _transformers("float32", 6),
    }
    with mock.patch.dict(os.environ, LD_PRELOAD=str(mask), GLIBC_TUNABLES=_PLAIN_GLIBC):
        rows = _rows(runs)
        tiny = _ours("tiny", None, "--method", "esm", "--threads", 1)
    yield "avx2", _HEADER, [*rows, ["esm with tiny on one core", f"{tiny:,.0f}", None]]
