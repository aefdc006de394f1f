"""The served page, and the report of a proteome."""

import re
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import requests
from playwright.sync_api import sync_playwright

from benchmarks.loads import fasta, proteins
from benchmarks.timing import FOLDLINE, command, seconds
from experiments.pages import CACHE, DATA, run_sections
from experiments.predictions import library

CLIENTS, ROUNDS = 20, 200
# The frame after the one in which the figure was added has it on the screen.
_PAINTED = """() => new Promise((resolve) => {
  const look = () => requestAnimationFrame(document.querySelector("#figure svg") ? resolve : look);
  look();
})"""


@contextmanager
def _server(*options):
    arguments = [FOLDLINE, "serve", "--port", "0", "--no-browser", *map(str, options)]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"ready at (\S+)", line) for line in process.stderr)
            yield next(filter(None, found))[1], psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def _page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


def submit():
    rows = []
    for model in ("large", "tiny"):
        times = []
        with _server("--model", model, "--library", library().path) as (url, _), _page() as page:
            for sequence in proteins(9, shortest=300):  # each new to the server
                page.goto(url)
                page.fill("#text", sequence[:300])
                start = time.perf_counter()
                page.evaluate("document.querySelector('#predict').click()")
                page.wait_for_url("**/jobs/*/", wait_until="commit")
                page.evaluate(_PAINTED)
                times.append(time.perf_counter() - start)
        rows.append(
            [model, *(f"{t:.2f}" for t in (times[0], statistics.median(times), max(times)))]
        )
    yield (
        "submit",
        ["300 residues, seconds from submit to picture", "First", "Median", "Slowest"],
        rows,
    )


def clients():
    options = ("--model", "tiny", "--method", "esm")
    sequences = proteins(CLIENTS * ROUNDS)
    command("predict", fasta("clients", sequences), "-o", CACHE / "clients.jsonl", *options)
    expected = (CACHE / "clients.jsonl").read_bytes().splitlines(keepends=True)
    right, rows = 0, []
    with _server(*options) as (url, process), ThreadPoolExecutor(CLIENTS) as pool:

        def is_right(index):
            body = f">p{index}\n{sequences[index]}\n"
            return requests.post(f"{url}api/predict", body).content == expected[index]

        for done, answer in enumerate(pool.map(is_right, range(len(sequences))), 1):
            right += answer
            if done % (len(sequences) // 5) == 0:
                rows.append([done, right, process.memory_info().rss // 10**6])
    header = [f"Requests from {CLIENTS} clients at once", "With the command's bytes", "Server's MB"]
    yield "clients", header, rows


def proteome():
    report, source = CACHE / "ecoli.html", DATA / "natural" / "ecoli_k12.fasta.gz"
    command("predict", source, "--model", "tiny", "--library", library().path, "-o", report)
    with _page() as page:
        opening = seconds(lambda: (page.goto(report.as_uri()), page.evaluate(_PAINTED)))
        searching = seconds(
            lambda: (page.fill("#search", "membrane protein"), page.evaluate(_PAINTED))
        )
        size = page.inner_text("#count").rpartition("of ")[2]
    header = [
        "Report of the E. coli proteome, `tiny`",
        "MB",
        "Seconds to open",
        "Seconds to search",
    ]
    yield (
        "proteome",
        header,
        [
            [
                f"{size}, `fused`",
                report.stat().st_size / 1e6,
                f"{opening:.2f}",
                f"{searching:.2f}",
            ]
        ],
    )


if __name__ == "__main__":
    run_sections("serve.md", {section.__name__: section for section in (submit, clients, proteome)})
