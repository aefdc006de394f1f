"""Checking input, reading results back, and labelling a large structure."""

import collections
import sys
import tempfile
import textwrap
from contextlib import ExitStack
from pathlib import Path

import gemmi

import foldline
from benchmarks.loads import proteins
from benchmarks.parts import STRUCTURES
from benchmarks.timing import command, seconds
from foldline.io.read.predictions import read_predictions
from foldline.run.inputs import Inputs


def assembly(copies, path):
    """Entry 2XHE, of 929 residues, again and again on a grid."""
    structure = gemmi.read_structure(str(STRUCTURES / "2XHE.cif.gz"))
    structure.remove_ligands_and_waters()
    originals = [chain.clone() for chain in structure[0]]
    for copy in range(1, copies):
        shift = gemmi.Position(110 * (copy % 6), 110 * (copy // 6 % 6), 130 * (copy // 36))
        for original in originals:
            chain = original.clone()
            chain.name += str(copy)
            for residue in chain:
                residue.subchain = chain.name
                for atom in residue:
                    atom.pos += shift
            structure.get_entity_of(original.get_polymer()).subchains += [chain.name]
            structure[0].add_chain(chain)
    structure.make_mmcif_document().write_file(str(path))


def reading():
    rows, sequences = [], proteins(20_000) * 5
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "input")
        for layout, text in {
            "FASTA": "".join(f">p{n}\n{textwrap.fill(s, 60)}\n" for n, s in enumerate(sequences)),
            "CSV": "Name,Sequence\n" + "".join(f"p{n},{s}\n" for n, s in enumerate(sequences)),
        }.items():
            path.write_text(text)
            took = seconds(Inputs, [path], ExitStack(), lambda _: None, False, repeats=2)
            rows.append([f"Check 100,000 proteins in {layout}", f"{took:.2f} s"])
        made = list(foldline.Predictor(model="tiny").predict_many(sequences[:50])) * 20
        foldline.write(made, path, "jsonl")
        took = seconds(collections.deque, read_predictions(path), 0)
        rate = sum(len(p.sequence) for p in made) / took
        rows.append(["Read saved results", f"{rate:,.0f} residues a second"])
        label = "import sys, foldline; list(foldline.read_chains(sys.argv[1]))"
        for copies in (60, 240):
            assembly(copies, path)
            took, peak = command("-c", label, path, program=sys.executable)
            rows.append(
                [f"Label an entry of {929 * copies:,} residues", f"{took:.1f} s, {peak} MB"]
            )
    yield "reading", ["Measure", "Result"], rows
