"""What the benchmarks run on: real proteins, and libraries grown from real chains."""

import functools
import itertools
import random
import re

import foldline
from experiments.pages import CACHE, DATA
from experiments.predictions import chains
from foldline.core.protein import Chain
from foldline.core.residues import AMINO_ACIDS
from foldline.library.store import write_library

# The ends of heavy and light variable domains.
_ANTIBODY = re.compile(r"YYC.{5,30}(WG.GT.VTV|FG.GT[KR][LV][ET][IVL])")


@functools.cache
def shared_chains():
    return list(foldline.read_chains(DATA / "library.tsv.gz"))


def proteins(count, shortest=50):
    """Distinct real proteins, the same ones each time."""
    distinct = sorted({c.sequence for c in shared_chains() if shortest <= len(c.sequence) <= 1000})
    return random.Random(0).sample(distinct, count)


def peptides(count):
    dice, text = random.Random(0), "".join(proteins(5000))
    starts = dice.sample(range(len(text) - 12), count)
    return [text[start : start + 12] for start in starts]


def crystallised():
    """Short test chains, which unlike library chains do not find themselves."""
    return [chain.sequence for chain in chains("new364") if len(chain.sequence) <= 600]


def human():
    return [chain.sequence for chain in chains("natural/alphafold_test")]


def more_human():
    return [chain.sequence for chain in chains("natural/alphafold_train")]


def proteome():
    return [protein.sequence for protein in foldline.read(DATA / "natural/ecoli_k12.fasta.gz")]


def antibodies(count):
    """New members of the library's largest family."""
    dice, real = random.Random(1), [c for c in shared_chains() if _ANTIBODY.search(c.sequence)]
    return [mutated(dice.choice(real).sequence, 0.08, dice) for _ in range(count)]


def mutated(sequence, share, dice):
    letters = list(sequence)
    for place in dice.sample(range(len(letters)), int(share * len(letters))):
        letters[place] = dice.choice(AMINO_ACIDS)
    return "".join(letters)


def fasta(name, sequences):
    path = CACHE / f"{name}.fasta"
    path.write_text("".join(f">p{index}\n{text}\n" for index, text in enumerate(sequences)))
    return path


def synthetic_chains(distinct, copies):
    """The shared chains and mutants of them, each ``copies`` times with a few labels changed."""
    dice, real = random.Random(0), shared_chains()
    for index in range(distinct):
        chain = real[index % len(real)]
        share = dice.choice([0.01, 0.1, 0.4, 0.7]) * (index >= len(real))
        sequence = mutated(chain.sequence, share, dice)
        for copy in range(copies):
            at = dice.randrange(len(sequence))
            states = chain.states[:at] + "T" + chain.states[at + 1 :]
            yield Chain(f"s{index}_{'ABC'[copy]}", sequence, states, "", chain.released)


def dense_chains():
    """300,000 chains, the shared ones and near-copies of them, in families as uneven as the PDB's.

    20,000 copies are of antibodies. Of the rest, a chain's share falls with its rank in a random
    order, so that the first have thousands and most have a few.
    """
    dice, real = random.Random(0), shared_chains()
    ranked = dice.sample(real, len(real))
    shares = itertools.accumulate(rank**-0.7 for rank in range(1, len(real) + 1))
    parents = dice.choices([c for c in real if _ANTIBODY.search(c.sequence)], k=20_000)
    parents += dice.choices(ranked, cum_weights=list(shares), k=280_000 - len(real))
    yield from real
    for index, chain in enumerate(parents):
        share = max(dice.choice([0.01, 0.02, 0.05, 0.1, 0.2]), 1.5 / len(chain.sequence))
        sequence = mutated(chain.sequence, min(share, 1), dice)
        yield Chain(f"d{index}_A", sequence, chain.states, chain.resolved, chain.released)


def dense_library():
    return _library("dense", dense_chains())


def synthetic_library(distinct):
    return _library(f"synthetic-{distinct}", synthetic_chains(distinct, 1))


def _library(name, members):
    path = CACHE / f"{name}.fllib"
    if not path.exists():
        write_library(members, path, ["synthetic"])
    return foldline.Library(path)
