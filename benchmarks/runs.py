"""Whole runs, through the command and the API."""

import subprocess
import sys
import time
from pathlib import Path

from distributed import LocalCluster

import foldline
from benchmarks import loads
from benchmarks.timing import FOLDLINE, ROUNDS, predict, seconds
from experiments.pages import CACHE
from experiments.predictions import library
from foldline.encoders.table import ENCODERS

_SAMPLES_A_SECOND, _SAMPLED_SECONDS = 1000, 20


def _whole_run(sequences, model):
    took, peak = predict(sequences, model, "--library", loads.dense_library().path)
    return f"{took:.1f} s, {peak:,} MB"


def workloads():
    protein = next(s for s in loads.crystallised() if len(s) >= 300)[:300]
    columns = {
        "Protein": [protein],
        "35,213 joined": ["".join(loads.proteins(200))[:35_213]],
        "10,000 peptides": loads.peptides(10_000),
        "200 human proteins": loads.human(),
    }
    rows = []
    for model in ENCODERS:
        _whole_run(loads.proteins(2), model)  # warms the caches
        predictor = foldline.Predictor(
            model=model, library=loads.dense_library().path, device="cpu"
        )
        predictor.predict(*loads.proteins(1))  # it has relatives, so every kernel is loaded
        warm = seconds(predictor.predict, protein)
        del predictor
        rows.append([model, f"{warm:.2f} s", *(_whole_run(s, model) for s in columns.values())])
        print(*rows[-1], flush=True)
    yield "workloads", ["Model", "Protein, warm API", *columns], rows


def proteome():
    rows = [[model, _whole_run(loads.proteome(), model)] for model in ("tiny", "large")]
    yield "proteome", ["Model", "E. coli K-12"], rows


def scaling():
    sequences = loads.crystallised()

    def took(**options):
        options.setdefault("library", library().path)
        predictor = foldline.Predictor(model="tiny", device="cpu", **options)
        list(predictor.predict_many(sequence[::-1] for sequence in sequences[:120]))
        return seconds(lambda: list(predictor.predict_many(sequences)))

    def on_workers():  # a new cluster each time, since workers remember their results
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=2, **options) as cluster:
            return took(scheduler=cluster.scheduler_address)

    rounds = [
        (took(threads=1), took(threads=2), took(threads=1, library="none"), on_workers())
        for _ in range(ROUNDS)
    ]
    one, two, alone, workers = map(min, zip(*rounds, strict=True))
    peaks = [
        predict([p[:5] for p in loads.peptides(count)], "tiny", "--method", "esm")[1]
        for count in (10_000, 100_000)
    ]
    rows = [
        ["Time with the shared library against without", f"{one / alone:.2f} times"],
        ["Speed of two threads against one", f"{one / two:.2f} times"],
        ["Time of two Dask workers against two threads", f"{workers / two:.2f} times"],
        ["Peak memory for 10,000 and 100,000 short peptides", "{:,} and {:,} MB".format(*peaks)],
    ]
    yield "scaling", ["With tiny", "Result"], rows


def _share_with_lock(sequences, *options):
    """Of one thread's run, once it has started, as py-spy samples it."""
    profile, path = CACHE / "lock.txt", loads.fasta("load", sequences)
    arguments = [FOLDLINE, "predict", path, "--model", "tiny", "--device", "cpu", "--threads", "1"]
    with subprocess.Popen([*arguments, *options], stderr=subprocess.DEVNULL) as run:
        time.sleep(3)
        spy = [Path(sys.executable).with_name("py-spy"), "record", "--gil", "--nonblocking"]
        spy += ["-r", _SAMPLES_A_SECOND, "-d", _SAMPLED_SECONDS, "-f", "raw", "-o", profile]
        subprocess.run([*map(str, spy), "-p", str(run.pid)], check=True, capture_output=True)
        if run.poll() is not None:
            raise RuntimeError("The run ended before the sampling did.")
        run.kill()
    held = sum(int(line.split()[-1]) for line in profile.read_text().splitlines())
    return f"{held / (_SAMPLES_A_SECOND * _SAMPLED_SECONDS):.1%}"


def lock():
    dense = ("--library", loads.dense_library().path)
    runs = {
        "esm to jsonl": ("--method", "esm", "-o", CACHE / "out.jsonl"),
        "esm to tsv": ("--method", "esm", "-o", CACHE / "out.tsv"),
        "fused to jsonl, dense library": (*dense, "-o", CACHE / "out.jsonl"),
    }
    columns = {"Human proteins": loads.more_human(), "E. coli": loads.proteome()}
    predict(loads.proteins(9), "tiny", *dense)  # warms the caches
    rows = [
        [title, *(_share_with_lock(sequences, *options) for sequences in columns.values())]
        for title, options in runs.items()
    ]
    yield "lock", ["With tiny", *columns], rows
