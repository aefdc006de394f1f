"""The language model alone and fused with templates."""

import functools

import numpy as np
import torch

import foldline
from experiments.pages import DATA
from experiments.predictions import (
    CASP,
    accuracies,
    cached,
    chains,
    esm,
    evidence,
    fused,
    means,
    proteins,
    scores,
    templates,
    title,
    with_head,
)
from foldline.core.parallel import usable_cores
from foldline.decoding.finish import default_decoder, finish
from foldline.encoders.esm.encoder import Encoder
from foldline.encoders.esm.gpu import TorchEncoder
from foldline.encoders.esm.products import VARIANTS
from foldline.encoders.table import ENCODERS, ESM2
from foldline.encoders.windows import windows
from foldline.methods.esm import DECODER, Head
from foldline.methods.fused import Fusion
from foldline.scoring.scores import score
from foldline.train.features import CachedEncoder

FIXED = ("cb513", "ts115", "casp12", "new364")
DATED = (*CASP, "nnessy_pdb2016", "nnessy_pdb2019")
PUBLISHED = [
    ["Published: ESM-2 650M with a head", "87.2/75.9", "87.2/77.7", "82.4/70.5", "84.7"],
    ["Published: Ankh2-Large", "88.8/79.0", "88.6/79.9", "84.2/72.9", None],
    ["Published: ProtT5-XL", "86.6/74.8", "86.8/76.9", "83.3/70.5", None],
    ["Published: NetSurfP-3.0 (unresolved scored)", "84.7/71.1", "85.7/74.0", "79.1/67.0", None],
    ["Published: S4PRED", "75.3", None, None, None],
]
PAPER_HYBRID = ["91.6/81.2", "91.8/82.7", "84.0/73.3", "85.9/75.6", "90.2/84.3", "88.0/83.1"]
# Single precision is slow, so larger models are compared on fewer validation chains.
PRECISION_CHAINS = {"tiny": 500, "small": 500, "medium": 200, "large": 100}


def alone():
    rows = []
    for size in ENCODERS:
        summaries = [scores(name, esm(name, size)).summary for name in FIXED]
        rows.append([size, *((s["pooled_q3"], s["pooled_q8"]) for s in summaries)])
    yield "alone", ["Model", *map(title, FIXED)], rows + PUBLISHED


def fusion():
    rows = []
    for size in ENCODERS:
        both = [[accuracies(name, method(name, size)) for name in DATED] for method in (esm, fused)]
        gains = [f[:, 0] - e[:, 0] for e, f in zip(*both, strict=True)]
        least = f"{min(gain.mean() for gain in gains):+.1f}"
        rows += [[f"esm, {size}", *map(means, both[0]), None]]
        rows += [[f"fused, {size}", *map(means, both[1]), least]]
    oracle = [
        means(np.maximum(accuracies(name, templates(name)), accuracies(name, esm(name, "large"))))
        for name in DATED
    ]
    rows += [["Oracle switch, large", *oracle, None], ["Nnessy's best hybrid", *PAPER_HYBRID, None]]
    yield "fused", ["Method", *map(title, DATED), "Smallest gain over esm"], rows


def trust():
    rows = []
    for size in ENCODERS:
        auc = f"{scores('ts115', esm('ts115', size)).summary['disorder_auc']:.3f}"
        for method in (esm, fused):
            cells = [c for names in (FIXED[:3], DATED) for c in _trust(_pairs(names, method, size))]
            rows.append([f"{method.__name__}, {size}", *cells, auc if method is esm else None])
    rows.append(["templates", None, None, *_trust(_pairs(DATED, templates)), None])
    measures = ["ECE", "Error of Q3/Q8"]
    header = [
        f"{sets}: {measure}" for sets in ("Fixed sets", "Nnessy's sets") for measure in measures
    ]
    yield "trust", ["Method", *header, "Unresolved residues of TS115: AUC of disorder"], rows
    groups = {title(name): _pairs([name], fused, "large") for name in DATED}
    for label, lengths in (("Under 100", range(100)), ("100 or more", range(100, 10_000))):
        every = _pairs(DATED, fused, "large")
        groups[f"{label} residues"] = [pair for pair in every if len(pair[0].sequence) in lengths]
    rows = [[label, len(pairs), *_trust(pairs)] for label, pairs in groups.items()]
    yield "trust-by-group", ["Nnessy's sets", "Proteins", *measures], rows


def _pairs(names, method, *size):
    return [pair for name in names for pair in zip(chains(name), method(name, *size), strict=True)]


def _trust(pairs):
    summary = score(pairs).summary
    errors = summary["estimated_q3_error"], summary["estimated_q8_error"]
    return f"{summary['calibration_error']:.3f}", errors


def seeding():
    rows = []
    for name, exhaustive in (("Seeded", False), ("Exhaustive", True)):
        q3, q8 = means(accuracies("held-back", fused("held-back", "large", exhaustive)))
        rows.append([name, f"{q3:.2f}/{q8:.2f}"])
    yield "seeding", ["Search for relatives", "Q3/Q8"], rows


def precision():
    header = ["Model", "Residues", "fp32", "8-bit", "Its loss in Q3", "7-bit", "Its loss in Q3"]
    yield "precision", header, [_precision(size) for size in ENCODERS]


@cached("head-*")
def _precision(size):
    """It needs an x86 processor with VNNI, which can run both kinds of weights."""
    head = Head.shipped(size)
    sample = list(foldline.read_chains(DATA / "valid.tsv.gz"))[: PRECISION_CHAINS[size]]
    counts = np.array([chain.scored.sum() for chain in sample])
    exact = [rows for chain in sample for rows in _single_precision(size, chain.sequence)]

    def scored(encoder):
        scores = score(zip(sample, with_head(head, sample, encoder), strict=True))
        pooled = "{pooled_q3:.2f}/{pooled_q8:.2f}".format(**scores.summary)
        return pooled, scores.per_protein["q3"] * counts

    pooled, right = scored(lambda *_: iter(exact))
    cells = [size, f"{counts.sum():,}", pooled]
    for variant in ("vnni", "7bit"):
        encode = Encoder(ESM2[size], None, VARIANTS[variant])
        pooled, own = scored(lambda sequences, _, encode=encode: encode(sequences, usable_cores()))
        loss, spread = (right - own).sum(), np.linalg.norm(right - own)
        cells += [pooled, f"{loss / counts.sum():.2f} ± {spread / counts.sum():.2f}"]
    return cells


@cached()
def _single_precision(size, sequence):
    return list(
        _exact_encoder(size)(
            sequence[window] for window in windows(len(sequence), ESM2[size].context)
        )
    )


@functools.cache
def _exact_encoder(size):
    return TorchEncoder(ESM2[size], None, "cpu", torch.float32)


def decoders():
    head = Head.shipped("large")
    fusion, labelled = Fusion(head), chains("held-back")
    logits = head.logits([chain.sequence for chain in labelled], CachedEncoder(head.spec))
    cases = zip(labelled, evidence("held-back", False), logits, strict=True)
    estimates, rows = [found.fuse(c.sequence, own, fusion.network) for c, found, own in cases], []
    for name, decoder in (("Expected accuracy", DECODER), ("Likelihood", default_decoder())):
        made = [
            finish(protein, "fused", estimate, decoder, fusion.calibration)
            for protein, estimate in zip(proteins(labelled), estimates, strict=True)
        ]
        summary = scores("held-back", made).summary
        rows.append(
            [
                name,
                *(
                    text.format(**summary)
                    for text in ("{q3:.2f}/{q8:.2f}", "{sov3:.1f}/{sov8:.1f}")
                ),
            ]
        )
    yield "decoders", ["The decoder maximises", "Q3/Q8", "SOV3/SOV8"], rows


def dnss_test_sets():
    names, rows = ("dnss_casp9", "dnss_casp10"), []
    for label, method in (
        ("templates", templates),
        ("esm, large", lambda name: esm(name, "large")),
        ("fused, large", lambda name: fused(name, "large")),
    ):
        summaries = [scores(name, method(name)).summary for name in names]
        rows.append([label, *((summary["q3"], summary["sov3"]) for summary in summaries)])
    rows += [
        ["Paper: DNSS", "81.1/74.7", "80.2/73.6"],
        ["Paper: PSIPRED", "80.9/69.3", "81.2/68.6"],
    ]
    yield "dnss-test-sets", ["Q3/SOV", "CASP9", "CASP10"], rows
