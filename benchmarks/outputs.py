"""Converting saved results, and what a family costs beyond predicting its rows."""

import random
import shutil

import foldline
from benchmarks.loads import fasta, proteins
from benchmarks.timing import ROUNDS, command
from experiments.pages import CACHE, run_sections
from foldline.core.residues import AMINO_ACIDS
from foldline.report.formats import FAMILY_LAYOUTS, LAYOUTS

_TINY = ("--model", "tiny", "--library", "none", "--device", "cpu")


def _fastest(*arguments):
    return min(command(*arguments)[0] for _ in range(ROUNDS))


def converting():
    saved, copies = CACHE / "saved.jsonl", 10
    command("predict", fasta("load", proteins(300)), *_TINY, "-o", saved)
    one = CACHE / "one.jsonl"
    one.write_bytes(saved.read_bytes().splitlines(keepends=True)[0])
    saved.write_bytes(copies * saved.read_bytes())
    residues = sum(len(protein.sequence) for protein in foldline.read(saved))
    rows = []
    for name, layout in LAYOUTS.items():
        if name not in ("svg", "png"):
            folder = layout.single or layout.by_chain
            out = f"{CACHE}/converted/" if folder else CACHE / "converted.out"
            small, large = (
                _fastest("convert", p, "--format", name, "-o", out) for p in (one, saved)
            )
            rows.append([f"`{name}`", f"{small:.2f}", f"{round(residues / large, -3):,.0f}"])
    shutil.rmtree(CACHE / "converted")
    yield (
        "converting",
        ["Format", "One protein, seconds", "3,000 proteins, residues a second"],
        rows,
    )


def families():
    """200 rows of 300 residues: mutants of one protein, with gaps in 30 columns."""
    dice, rows = random.Random(0), []
    ancestor = proteins(1, shortest=330)[0][:330]
    for _ in range(200):
        gaps = set(dice.sample(range(330), 30))
        letters = (dice.choice(AMINO_ACIDS) if dice.random() < 0.3 else a for a in ancestor)
        rows.append("".join("-" if place in gaps else a for place, a in enumerate(letters)))
    bare = fasta("rows", [row.replace("-", "") for row in rows])
    alone = _fastest("predict", bare, *_TINY, "-o", CACHE / "out.tsv")
    alignments, table = [fasta(f"family{count}", rows[:count]) for count in (5, 200)], []
    for name, layout in FAMILY_LAYOUTS.items():
        out = CACHE / f"out{layout.suffixes[0]}"
        few, many = (_fastest("family", aligned, *_TINY, "-o", out) for aligned in alignments)
        table.append([f"`{name}`", few, many, f"{many / alone:.2f}"])
    yield (
        "families",
        ["Format", "5 rows, seconds", "200 rows, seconds", "Times `predict` to `tsv`"],
        table,
    )


if __name__ == "__main__":
    run_sections("outputs.md", {section.__name__: section for section in (converting, families)})
