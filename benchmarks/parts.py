"""Single stages: the searches, libraries, readers, writers and scoring."""

import collections
import dataclasses
import functools
import gzip
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import foldline
from benchmarks.loads import (
    antibodies,
    dense_library,
    fasta,
    human,
    proteins,
    proteome,
    shared_chains,
    synthetic_chains,
    synthetic_library,
)
from benchmarks.release import version_1_library
from benchmarks.timing import command, seconds
from experiments.dnss import PROFILES
from experiments.predictions import chains, library
from foldline.io.read.table import write_chain_table
from foldline.library.scores import SCORES, encode_residues
from foldline.methods.fused import Evidence
from foldline.report.formats import LAYOUTS
from foldline.run.inputs import Inputs
from foldline.search.vote import WordOptions, nearest_words

STRUCTURES = Path("/usr/share/doc/python-biopython-doc/Tests/PDB")
ENTRIES = ("1A7G", "1A8O", "1LCD", "2BEG", "2XHE", "4CUP", "4ZHL")


def _numpy_scan(query, text):
    """The brute force: every word against every word, vectorised over the library."""
    for start in range(len(query) - 22):
        sums = sum(
            SCORES[query[start + i]].astype(np.int16)[text[i : len(text) - 22 + i]]
            for i in range(23)
        )
        np.argpartition(-sums, 3)


def relatives():
    libraries = {
        "Shared": library(),
        "Dense": dense_library(),
        "Dense, built by 0.2.0": foldline.Library(version_1_library("dense")),
    }
    columns = {"Human": human(), "E. coli": proteome()[::20], "Antibodies": antibodies(100)}

    def cost(queries, selection):
        took = seconds(lambda: [Evidence.gather(q, [selection]) for q in queries], repeats=2)
        return f"{1000 * took / sum(map(len, queries)):.3f}"

    rows = [
        [
            title,
            f"{own.info()['words'] / 1e6:.1f}M",
            *(cost(q, own.select()) for q in columns.values()),
        ]
        for title, own in libraries.items()
    ]
    yield "relatives", ["Library", "Words", *columns], rows


def search():
    queries = [chain.sequence for chain in chains("nnessy_pdb2018")[:16]]
    residues, paper = sum(map(len, queries)), synthetic_library(110_000)
    words, selection = paper.info()["words"], [paper.select()]

    def scan(threads, mapper=map):
        search = functools.partial(
            nearest_words, selections=selection, options=WordOptions(), threads=threads
        )
        list(mapper(search, map(encode_residues, queries)))

    one, two = (residues * words / seconds(scan, n, repeats=2) for n in (1, 2))
    with ThreadPoolExecutor(2) as pool:
        pooled = residues * words / seconds(scan, 1, pool.map, repeats=2)
    brute = 8 * 2e6 / seconds(_numpy_scan, encode_residues(queries[0][:30]), paper.text[:2_000_000])
    rows = [
        [
            f"Exact scan of {words / 1e6:.0f}M words, one core",
            f"{one / 1e9:.0f} billion word comparisons a second",
        ],
        ["The same against NumPy brute force", f"{one / brute:,.0f} times"],
        ["Two threads against one, a protein each", f"{pooled / one:.2f} times"],
        ["Two threads against one, sharing each protein", f"{two / one:.2f} times"],
        [
            "Size of that library, index included",
            f"{paper.path.stat().st_size / words:.1f} bytes a word",
        ],
    ]
    yield "search", ["Measure", "Result"], rows


def libraries():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_chain_table(synthetic_chains(166_667, 3), folder / "chains.tsv")
        took, peak = command("library", "build", folder / "chains.tsv", "-o", folder / "big")
        opening = seconds(lambda: foldline.Library(folder / "big").select().end, repeats=3)
        files = []
        for entry in ENTRIES:
            (path,) = STRUCTURES.glob(f"{entry}.cif*")
            files.append(folder / f"{entry}.cif")
            files[-1].write_bytes((gzip.open if path.suffix == ".gz" else open)(path, "rb").read())
        ours = seconds(lambda: [list(foldline.read_chains(file)) for file in files], repeats=2)
        calls = [["mkdssp", "--output-format", "dssp", file, folder / "out.dssp"] for file in files]
        theirs = seconds(
            lambda: [subprocess.run(c, check=True, capture_output=True) for c in calls], repeats=2
        )
    yield (
        "libraries",
        ["Measure", "Result"],
        [
            ["Build 500,000 chains (a third distinct) from text", f"{took:.0f} s, {peak:,} MB"],
            ["Open it, checksums included", f"{opening:.3f} s"],
            [
                f"Label {len(files)} mmCIF entries, against mkdssp",
                f"{ours:.2f} s against {theirs:.1f} s: {theirs / ours:.1f} times",
            ],
        ],
    )


def files():
    many = fasta("100k", (proteins(20_000) * 5))
    checking = seconds(Inputs, [many], ExitStack(), lambda protein: None, skip=False)
    predictor = foldline.Predictor(model="tiny", library=library().path, threads=1)
    truth = [chain for chain in shared_chains()[::300] if chain.scored.any()]
    made = list(predictor.predict_many(chain.sequence for chain in truth))
    residues = sum(len(p.sequence) for p in made)
    rates = {
        name: residues / seconds(collections.deque, map(layout.piece, made), 0)
        for name, layout in LAYOUTS.items()
        if name not in ("html", "svg", "png")
    }
    slowest = min(rates, key=rates.get)
    with tempfile.TemporaryDirectory() as name:
        table, ready = Path(name, "truth.tsv"), Path(name, "ready.jsonl")
        pairs = [(f"c{i}", truth[i % len(truth)], made[i % len(made)]) for i in range(10_000)]
        write_chain_table((dataclasses.replace(c, id=i) for i, c, _ in pairs), table)
        foldline.write(
            [dataclasses.replace(p, protein=foldline.Protein(i, p.sequence)) for i, _, p in pairs],
            ready,
        )
        scoring = min(
            command("evaluate", table, "--predictions", ready, "--json") for _ in range(2)
        )[0]
    profiles = list(foldline.read(PROFILES / "casp11_domains.tsv.gz"))
    dnss = foldline.Predictor(method="dnss", threads=1)
    took = seconds(lambda: list(dnss.predict_many(profiles)), repeats=2)
    yield (
        "files",
        ["Measure", "Result"],
        [
            ["Read and check 100,000 proteins", f"{checking:.1f} s"],
            [f"The slowest text writer ({slowest})", f"{rates[slowest]:,.0f} residues a second"],
            ["Score 10,000 ready predictions with all their probabilities", f"{scoring:.1f} s"],
            [
                "dnss from profiles, one core",
                f"{sum(len(p.sequence) for p in profiles) / took:,.0f} residues a second",
            ],
            ["foldline --help", f"{min(command('--help') for _ in range(3))[0]:.2f} s"],
        ],
    )
