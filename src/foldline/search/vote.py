"""Nnessy's overlapping vote: each word's nearest library words vote on all of its residues."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foldline.core.errors import InputError
from foldline.core.parallel import mapper
from foldline.core.states import Codes, Floats
from foldline.library.scores import DUMMY, padded, word_distance
from foldline.library.seeds import sequence_at
from foldline.library.store import COIL, NO_LABEL, PADDING, Selection
from foldline.numeric.compiled import kernel
from foldline.search.scan import NO_SCORE, Integers, Neighbours

# Query words in one pass over the library: more no longer fit the first-level cache.
_MOST_WORDS = 512
# Round shares of the eight states in the PDB: the answer where nothing votes.
PRIOR = np.array([0.31, 0.04, 0.01, 0.21, 0.01, 0.11, 0.08, 0.23], np.float32)


@dataclass(frozen=True)
class WordOptions:
    """The template method's parameters. The defaults are the paper's."""

    length: int = 23
    k: int = 3
    # One weight for each position of a word; by default equal, with the centre doubled.
    weights: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        if self.weights is not None:  # a list would keep the options from being hashed
            object.__setattr__(self, "weights", tuple(map(float, self.weights)))
        if self.length % 2 == 0 or not 0 < self.length <= 2 * PADDING + 1:
            raise InputError(f"The word length must be odd and at most {2 * PADDING + 1}.")
        if not 0 < self.k <= 100:
            raise InputError("The number of neighbours must be from 1 to 100.")
        if self.weights and (len(self.weights) != self.length or min(self.weights) < 0):
            raise InputError("Give one weight, zero or more, for each position of a word.")

    def position_weights(self) -> Floats:
        default = 1 + (np.arange(self.length) == self.length // 2)
        return np.array(self.weights or default, np.float32)


@dataclass(frozen=True)
class Words:
    """The nearest library words of the word around each residue."""

    scores: Integers  # (length, k); NO_SCORE where the library has too few words
    # (occurrences, 3) for each selection: query word, rank, and centre in the library's text
    occurrences: list[Integers]


def nearest_words(
    query: Codes,
    selections: Sequence[Selection],
    options: WordOptions,
    *,
    ranges: Sequence[Integers] | None = None,
    threads: int = 1,
) -> Words:
    """Search whole selections or ``ranges`` of each. Threads share out the query."""
    text = padded(query, options.length // 2)
    spans = ranges or [np.array([[PADDING, selection.end]]) for selection in selections]
    count = min(len(query), -(-len(query) // (_MOST_WORDS * threads)) * threads)
    edges = [part * len(query) // count for part in range(count + 1)]

    def search(part: int) -> tuple[Integers, list[Integers]]:
        start, end = edges[part : part + 2]
        best = Neighbours.empty(text[start : end + options.length - 1], options.length, options.k)
        found = [
            best.scan(selection.library.text, selection.library.starts, selection.sequences, span)
            for selection, span in zip(selections, spans, strict=True)
        ]
        kept = [_kept(rows, best.serials, best.first_alike, start) for rows in found]
        return best.scores[best.first_alike], kept

    with mapper(threads) as each:
        scores, found = zip(*each(search, range(count)), strict=True)
    return Words(np.concatenate(scores), [np.concatenate(f) for f in zip(*found, strict=True)])


def nearest_words_of_each(
    queries: Sequence[Codes], selections: Sequence[Selection], options: WordOptions, threads: int
) -> list[Words]:
    """The queries are joined by their padding, so that short ones share a pass over the library."""
    gap = np.full(options.length // 2, DUMMY, np.uint8)
    joined = np.concatenate([part for query in queries for part in (gap, query)][1:])
    words, start, each = nearest_words(joined, selections, options, threads=threads), 0, []
    for query in queries:
        end = start + len(query)
        own = [rows[(start <= rows[:, 0]) & (rows[:, 0] < end)] for rows in words.occurrences]
        each.append(
            Words(words.scores[start:end], [rows - np.array([start, 0, 0]) for rows in own])
        )
        start = end + len(gap)
    return each


@kernel
def _kept(found: Integers, serials: Integers, first_alike: Integers, start: int) -> Integers:
    """The occurrences of the words that stayed among the best, for repeated query words too."""
    next_alike = np.full(len(first_alike), -1)
    for word in range(len(first_alike) - 1, -1, -1):
        first = first_alike[word]
        if first != word:
            next_alike[word], next_alike[first] = next_alike[first], word
    kept = [0 for _ in range(0)]
    for first, serial, centre in found:
        for rank in range(serials.shape[1]):
            word = first if serials[first, rank] == serial else -1
            while word >= 0:
                kept.extend((start + word, rank, centre))
                word = next_alike[word]
    return np.array(kept).reshape(-1, 3)


def vote(
    words: Words, selections: Sequence[Selection], options: WordOptions, weights: Floats
) -> Floats:
    """Votes (length, 10) for each label, given each neighbour's weight (length, k).

    A neighbour shares its weight among all the visible chains in which it occurs.
    """
    votes = np.zeros((len(words.scores), NO_LABEL + 1))
    copies = np.zeros(words.scores.shape)
    for counting in (True, False):
        for selection, found in zip(selections, words.occurrences, strict=True):
            library = selection.library
            _add_votes(
                found, library.starts, library.first_chain, selection.chains, library.labels,
                library.label_starts, options.position_weights(), weights, counting, copies, votes,
            )  # fmt: skip
    return votes[:, :NO_LABEL].astype(np.float32)


@kernel
def _add_votes(
    found: Integers,
    starts: Integers,
    first_chain: Integers,
    visible: NDArray[np.bool_],
    labels: Codes,
    label_starts: Integers,
    position_weights: Floats,
    weights: Floats,
    counting: bool,
    copies: NDArray[np.float64],
    votes: NDArray[np.float64],
) -> None:
    """Add to ``copies`` if ``counting``, and otherwise to ``votes``."""
    half = len(position_weights) // 2
    for word, rank, centre in found:
        sequence = sequence_at(starts, centre)
        place = centre - starts[sequence]
        for chain in range(first_chain[sequence], first_chain[sequence + 1]):
            if visible[chain] and counting:
                copies[word, rank] += 1
            elif visible[chain]:
                share = weights[word, rank] / copies[word, rank]
                for shift in range(max(-half, -word), min(half + 1, len(votes) - word)):
                    label = labels[label_starts[chain] + place + shift]
                    votes[word + shift, label] += share * position_weights[half + shift]


def state_probabilities(
    words: Words, selections: Sequence[Selection], options: WordOptions
) -> Floats:
    """The paper's vote (length, 8): neighbours weigh the same, and unresolved counts as coil."""
    votes = vote(words, selections, options, np.ones(words.scores.shape, np.float32))
    votes[:, COIL] += votes[:, COIL + 1 :].sum(axis=1)
    votes[:, : COIL + 1] += 1e-6 * PRIOR
    return np.asarray(votes[:, : COIL + 1] / votes[:, : COIL + 1].sum(axis=1, keepdims=True))


def mean_distance(words: Words, options: WordOptions) -> Floats:
    """For each residue, the mean distance of the neighbours of the words that overlap it."""
    scores = words.scores.astype(np.float32)
    distances = np.where(words.scores == NO_SCORE, 1, word_distance(scores, options.length))
    return moving_mean(distances.mean(axis=1), options.length // 2)


@kernel
def moving_mean(values: Floats, reach: int) -> Floats:
    """The mean of the values within ``reach`` of each."""
    sums, means = np.zeros(len(values) + 1), np.empty(len(values), np.float32)
    for place in range(len(values)):
        sums[place + 1] = sums[place] + values[place]
    for place in range(len(values)):
        low, high = max(place - reach, 0), min(place + reach + 1, len(values))
        means[place] = (sums[high] - sums[low]) / (high - low)
    return means
