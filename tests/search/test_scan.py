import dataclasses
import os
import platform
import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import mutated, needs, random_chains, random_sequence

from foldline.core.protein import Chain
from foldline.core.states import SS8
from foldline.library.scores import DUMMY, LETTERS, SCORES, encode_residues
from foldline.library.store import Visibility, write_library
from foldline.search.scan import NO_SCORE
from foldline.search.vote import PRIOR, WordOptions, nearest_words, state_probabilities

VTML = Path("/usr/share/fasta3/data/VTML_200.mat")


def words_of(sequence, length):
    padded = np.pad(encode_residues(sequence), length // 2, constant_values=DUMMY)
    return np.lib.stride_tricks.sliding_window_view(padded, length)


def brute_force(query, chains, options):
    """The paper's method, word by word."""
    half, labels_of = options.length // 2, {}
    for chain in chains:
        for centre, word in enumerate(words_of(chain.sequence, options.length)):
            labels_of.setdefault(tuple(word), []).append((" " * half + chain.states)[centre:])
    distinct = np.array(list(labels_of))
    scores, votes = np.full((len(query), options.k), NO_SCORE), np.zeros((len(query), 8))
    for centre, word in enumerate(words_of(query, options.length)):
        sums = SCORES[word, distinct].sum(axis=1)
        allowed = np.flatnonzero(~((distinct == DUMMY) & (word != DUMMY)).any(axis=1))
        for rank, index in enumerate(
            allowed[np.argsort(-sums[allowed], kind="stable")][: options.k]
        ):
            scores[centre, rank] = sums[index]
            copies = labels_of[tuple(distinct[index])]
            for labels in copies:
                for offset in np.flatnonzero(word != DUMMY):
                    weight = (2 if offset == half else 1) / len(copies)
                    votes[centre + offset - half, SS8.index(labels[offset])] += weight
    votes += 1e-6 * PRIOR
    return scores, votes / votes.sum(axis=1, keepdims=True)


def check(query, selections, chains, options, threads):
    words = nearest_words(encode_residues(query), selections, options, threads=threads)
    scores, probabilities = brute_force(query, chains, options)
    np.testing.assert_array_equal(words.scores, scores)
    np.testing.assert_allclose(
        state_probabilities(words, selections, options), probabilities, atol=1e-5
    )


@given(
    data=st.data(),
    # Few letters make ties and duplicates; W makes sums that wrap around.
    letters=st.sampled_from(["AS", "W", "WD", "WCX", LETTERS]),
    options=st.builds(WordOptions, st.sampled_from([1, 5, 23, 33]), st.integers(1, 4)),
    threads=st.integers(1, 3),
)
def test_neighbours_and_votes_equal_brute_force(tmp_path_factory, data, letters, options, threads):
    sequences = st.integers(1, 70).flatmap(lambda n: st.text(letters, min_size=n, max_size=n))
    chains = [
        Chain(f"c{i}", s, data.draw(st.text(SS8, min_size=len(s), max_size=len(s))))
        for i, s in enumerate(data.draw(st.lists(sequences, min_size=1, max_size=6)))
    ]
    library = write_library(chains, tmp_path_factory.mktemp("scan") / "l", [])
    check(data.draw(sequences), [library.select()], chains, options, threads)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_long_query_on_two_libraries_with_a_cutoff(tmp_path, threads):
    chains = random_chains(260)
    later_copy = dataclasses.replace(chains[0], id="3aaa_A", released=date(2019, 1, 1))
    chains.append(dataclasses.replace(later_copy, states="H" * len(later_copy.states)))
    parts = [write_library(chains[i::2], tmp_path / str(i), []) for i in (0, 1)]
    cutoff = date(2015, 1, 1)
    visible = [c for part in parts for c in part.chains() if c.released < cutoff]
    query = chains[0].sequence + random_sequence(500) + mutated(chains[1].sequence, 0.2)
    check(
        query, [part.select(Visibility(cutoff)) for part in parts], visible, WordOptions(), threads
    )


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x86 targets")
@pytest.mark.parametrize("features", ["+ssse3,+avx2", "+ssse3", ""])
def test_the_same_kernel_on_narrower_vectors(tmp_path, features):
    target = {
        "NUMBA_CPU_NAME": "x86-64",
        "NUMBA_CPU_FEATURES": features,
        "NUMBA_CACHE_DIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "brute_force or long_query"]
    done = subprocess.run(command, env=os.environ | target, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


@needs(VTML)
def test_scores_are_vtml200():
    rows = [line.split() for line in VTML.read_text().splitlines() if line[:1].isalpha()]
    assert "".join(row[0] for row in rows) == LETTERS
    assert SCORES[:DUMMY, :DUMMY].tolist() == [[int(v) for v in row[1:]] for row in rows]
