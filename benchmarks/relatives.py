"""The search for relatives, by its chance matches and memory: `python -m benchmarks.relatives`."""

import csv
import gzip
import random

import numpy as np

from benchmarks.loads import fasta, proteins, shared_chains
from benchmarks.timing import command
from experiments.pages import CACHE, DATA, run_sections
from experiments.predictions import library
from foldline.library.store import write_library
from foldline.search.relatives import HIGHEST_EVALUE, find_relatives

SETS = {
    "PDB chains": "valid",
    "Disordered proteins": "natural/disprot_valid",
    "Membrane and secreted proteins": "natural/membrane_valid",
}


def chance():
    dice, limits, rows = random.Random(1), (HIGHEST_EVALUE, 0.03), []
    sample = write_library(dice.sample(shared_chains(), 2500), CACHE / "sample.fllib", []).select()
    whole = library().select()
    for title, name in SETS.items():
        with gzip.open(DATA / f"{name}.tsv.gz", "rt") as table:
            real = [row["sequence"][:1022] for row in csv.DictReader(table, delimiter="\t")][-140:]
        decoys = {
            "reversed": [sequence[::-1] for sequence in real],
            "shuffled": ["".join(dice.sample(sequence, len(sequence))) for sequence in real],
        }
        for kind, queries in decoys.items():
            found = [find_relatives(query, [sample], exhaustive=True) for query in queries]
            evalues = np.array([relative.evalue for own in found for relative in own])
            counts = [(evalues <= limit).sum() for limit in limits]
            counts.append(sum(len(find_relatives(query, [whole])) for query in queries))
            rows.append([f"{title}, {kind}", *(f"{count / len(real):.2f}" for count in counts)])
    header = [*(f"Every chain, {limit}" for limit in limits), f"As shipped, {HIGHEST_EVALUE}"]
    yield "chance", ["140 of each", *header], rows


def memory():
    options = ("--model", "tiny", "--library", library().path, "--device", "cpu", "--threads", 2)
    peaks = [
        command("predict", fasta("load", proteins(count)), *options, "-o", CACHE / "out.jsonl")[1]
        for count in (20, 700, 7000)  # the first run compiles
    ]
    yield "memory", ["Proteins", "700", "7,000"], [["Peak, MB", *peaks[1:]]]


if __name__ == "__main__":
    run_sections("libraries.md", {"chance": chance, "memory": memory})
