"""Whole runs, through the command and the API, and against peers."""

import os

import torch
from distributed import LocalCluster
from transformers import AutoConfig, EsmModel

import foldline
from benchmarks.loads import fasta, peptides, proteins
from benchmarks.timing import command, cores, seconds
from experiments.pages import CACHE
from experiments.peers import rate, reprof
from experiments.predictions import chains, library
from foldline.encoders.esm.source import fetch_checkpoint
from foldline.encoders.esm.tokens import Pack
from foldline.encoders.table import ENCODERS, ESM2

# A cell of the table is left empty if it would take longer than this, except for the default run.
LONGEST_SECONDS = float(os.environ.get("LONGEST_SECONDS", "inf"))
RUNS = [
    ("templates", "tiny"),
    ("hybrid", "large"),
    *((m, s) for s in ENCODERS for m in ("esm", "fused")),
]


def _library(method):
    return "none" if method == "esm" else library().path


def _predict(path, method, model, *more):
    options = (
        "--method",
        method,
        "--model",
        model,
        "--library",
        _library(method),
        "--device",
        "cpu",
    )
    return command("predict", path, *options, "-o", CACHE / "out.jsonl", *more)


def _unseen(count):
    """Test proteins, which unlike library chains do not find themselves."""
    return [chain.sequence for chain in chains("new364") if len(chain.sequence) <= 600][:count]


def workloads():
    protein = next(s for s in _unseen(300) if len(s) >= 300)[:300]
    loads = {
        "Peptide": peptides(1),
        "Protein": [protein],
        "35,213 joined": ["".join(proteins(200))[:35_213]],
        "10,000 peptides": peptides(10_000),
        "Proteome": proteins(4300, shortest=150),
    }
    rows = []
    for method, model in RUNS:
        _predict(fasta("load", loads["Peptide"]), method, model)  # warms the caches
        predictor = foldline.Predictor(
            method=method, model=model, library=_library(method), device="cpu"
        )
        predictor.predict(protein[::-1])
        warm = seconds(predictor.predict, protein)
        del predictor
        cells = []
        for sequences in loads.values():
            affordable = warm * sum(map(len, sequences)) / len(protein) < LONGEST_SECONDS
            cells.append(
                "{:.1f} s, {:,} MB".format(*_predict(fasta("load", sequences), method, model))
                if affordable or (method, model) == ("fused", "large")
                else None
            )
        rows.append(
            [method if method == "templates" else f"{method}, {model}", f"{warm:.2f} s", *cells]
        )
        print(*rows[-1], flush=True)
    yield "workloads", ["Run", "Protein, warm API", *loads], rows


def _transformers_rate(sequences, dtype):
    model = EsmModel.from_pretrained(
        fetch_checkpoint(ESM2["large"]).path.parent,
        config=AutoConfig.from_pretrained(ESM2["large"].repository),
        add_pooling_layer=False,
        dtype=dtype,
    )

    @torch.inference_mode()
    def forward(some):
        for sequence in some:
            model(torch.from_numpy(Pack.of([sequence]).tokens)[None])

    forward(sequences[-1:])
    return sum(map(len, sequences)) / seconds(forward, sequences)


def peers():
    sequences = _unseen(60)
    ours = sum(map(len, sequences)) / _predict(fasta("load", sequences), "fused", "large")[0]
    rows = [["The default run, start-up and templates included", f"{ours:,.0f}", None]]
    torch.set_num_threads(cores())
    for dtype, count in ((torch.float32, 6), (torch.bfloat16, 16)):
        theirs = _transformers_rate(sequences[:count], dtype)
        rows.append(
            [
                f"ESM-2 650M in transformers, {dtype}, forward pass alone",
                f"{theirs:,.0f}",
                f"{ours / theirs:.1f}",
            ]
        )
    sequences, tiny, theirs = _unseen(360), 0, 0
    for _ in range(3):
        took, _ = _predict(fasta("load", sequences), "esm", "tiny", "--threads", 1)
        tiny = max(tiny, sum(map(len, sequences)) / took)
        theirs = max(theirs, rate(reprof, [foldline.Protein("q", s) for s in sequences[:12]]))
    rows.append(["esm with tiny on one core, start-up included", f"{tiny:,.0f}", None])
    rows.append(["reprof on one core", f"{theirs:,.0f}", f"{tiny / theirs:.1f}"])
    yield "peers", ["Run", "Residues a second", "foldline is this many times as fast"], rows


def scaling():
    sequences = _unseen(360)

    def took(method="fused", **options):
        predictor = foldline.Predictor(
            method=method, model="tiny", library=_library(method), device="cpu", **options
        )
        list(predictor.predict_many(sequence[::-1] for sequence in sequences[:120]))
        return seconds(lambda: list(predictor.predict_many(sequences)))

    def on_workers():  # a new cluster each time, since workers remember their results
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=2, **options) as cluster:
            return took(scheduler=cluster.scheduler_address)

    rounds = [
        (took(threads=1), took(threads=2), took(threads=1, method="esm"), on_workers())
        for _ in range(3)
    ]
    one, two, alone, workers = map(min, zip(*rounds, strict=True))
    peaks = [
        _predict(fasta("load", [p[:5] for p in peptides(n)]), "esm", "tiny")[1]
        for n in (10_000, 100_000)
    ]
    yield (
        "scaling",
        ["With tiny", "Result"],
        [
            ["Time with the 5M-word library against without", f"{one / alone:.2f} times"],
            ["Speed of two threads against one", f"{one / two:.2f} times"],
            ["Time of two Dask workers against two threads", f"{workers / two:.2f} times"],
            [
                "Peak memory for 10,000 and 100,000 short peptides",
                "{:,} and {:,} MB".format(*peaks),
            ],
        ],
    )
