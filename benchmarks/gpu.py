"""On a machine with a GPU: `python -m benchmarks.gpu`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

import foldline
from benchmarks.loads import dense_library, fasta, proteins
from benchmarks.timing import cores, seconds
from experiments.pages import CACHE, DATA, run_sections
from foldline.encoders.esm.source import CHECKPOINT, fetch_checkpoint
from foldline.encoders.table import ESM2
from foldline.scoring.scores import score


def random_checkpoint(size, folder):
    """The architecture with random weights, which take the same time and need no download."""
    tiny, dice, tensors = ESM2["tiny"], np.random.default_rng(0), {}
    for name, small in load_file(fetch_checkpoint(tiny).path).items():
        shape = [n * size.width // tiny.width if n % 8 == 0 else n for n in small.shape]
        for layer in range(size.layers if ".layer.0." in name else "layer." not in name):
            noise = dice.standard_normal(shape, np.float32) / 50
            is_scale = small.ndim == 1 and name.endswith("weight")
            tensors[name.replace(".0.", f".{layer}.")] = noise + is_scale
    tensors = {name: t for name, t in tensors.items() if "encoder" in name or "word" in name}
    save_file(tensors, folder / CHECKPOINT)


def throughput():
    real, rows = proteins(20_000), []
    with tempfile.TemporaryDirectory() as folder:
        random_checkpoint(ESM2["large"], Path(folder))

        def run(sequences, method, suffix):
            command = [sys.executable, "-m", "foldline", "predict", fasta("load", sequences)]
            options = ["--method", method, "--device", "cuda", "--checkpoint", folder]
            options += ["--library", dense_library().path] if method == "fused" else []
            out = ["-o", CACHE / f"out.{suffix}"]
            return seconds(subprocess.run, command + options + out, check=True)

        run(real[:300], "fused", "tsv")  # compiles the kernels
        both_ways = real + [sequence[::-1] for sequence in real]
        for sequences, method, suffix in (
            (real[:1], "esm", "tsv"),
            (real[:4300], "esm", "tsv"),
            (both_ways, "esm", "tsv"),
            (real[:10_000], "fused", "jsonl"),
        ):
            took, residues = run(sequences, method, suffix), sum(map(len, sequences))
            name = f"{method} to {suffix}"
            rows.append([name, f"{len(sequences):,}", took, f"{residues / took:,.0f}"])
            print(*rows[-1], flush=True)
    machine = f"{torch.cuda.get_device_name()}, {cores()} cores"
    yield "gpu", [machine, "Proteins", "Seconds", "Residues a second"], rows


def agreement():
    chains, made = list(foldline.read_chains(DATA / "valid.tsv.gz")), {}
    for device in ("cpu", "cuda"):
        predictor = foldline.Predictor(method="esm", model="tiny", device=device)
        made[device] = list(predictor.predict_many(chain.sequence for chain in chains))
    rows = []
    for device, predictions in made.items():
        summary = score(zip(chains, predictions, strict=True)).summary
        rows.append(
            [f"Pooled Q3/Q8, {device}", "{pooled_q3:.2f}/{pooled_q8:.2f}".format(**summary)]
        )
    cpu, cuda = (np.array([*"".join(p.ss3 for p in ours)]) for ours in made.values())
    rows.append(["Residues with the same state of 3", f"{np.mean(cpu == cuda):.1%}"])
    alone = foldline.Predictor(method="esm", model="tiny", device="cuda")
    same = sum(np.array_equal(alone.predict(p.sequence).p8, p.p8) for p in made["cuda"])
    rows.append(["Proteins with the same bits alone as in a batch", f"{same} of {len(chains)}"])
    yield "gpu-agreement", ["`tiny` on the validation set", "Result"], rows


if __name__ == "__main__":
    run_sections("speed.md", {"agreement": agreement, "throughput": throughput})
