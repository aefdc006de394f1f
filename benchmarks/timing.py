"""Ways to time a function and a command."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.loads import fasta
from experiments.pages import CACHE

FOLDLINE = Path(sys.executable).with_name("foldline")
ROUNDS = 3


def seconds(function, *arguments, repeats=1, **options):
    """The fastest of ``repeats`` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments, program=FOLDLINE):
    """Seconds and peak megabytes of a fresh process."""
    # Through GNU time: a child of this process would inherit its peak.
    timed = ["/usr/bin/time", "-f", "%e %M", program, *map(str, arguments)]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    elapsed, kilobytes = done.stderr.split()[-2:]
    return float(elapsed), int(kilobytes) // 1024


def predict(sequences, model, *options):
    """``command`` for a prediction to jsonl, on the processor."""
    options += ("--model", model, "--device", "cpu")
    return command("predict", fasta("load", sequences), *options, "-o", CACHE / "out.jsonl")


def cores():
    return len(os.sched_getaffinity(0))
