"""What a query's relatives say of each residue, as the fusion network's inputs.

Every column is a weighted mean or a best value, and near-copies share one weight, so a denser
library does not shout louder.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Codes, Floats
from foldline.library.scores import DUMMY, SCORES, encode_residues
from foldline.library.store import COIL_OR_UNRESOLVED, NO_LABEL, PADDING, UNRESOLVED
from foldline.numeric.compiled import kernel
from foldline.search.relatives import Relative
from foldline.search.scan import NO_SCORE, Integers
from foldline.search.vote import WordOptions, moving_mean, nearest_words, vote

# How strongly each of three votes favours the closest template.
_SHARPNESS = (4, 12, 40)
_NEAR_COPY = 0.9
_WORDS = WordOptions(length=15, k=3)
_WORD_CHAINS = 8
# A residue that one structure resolves is ordered, even if others of that sequence lack it.
_LABEL_WEIGHTS = np.ones(NO_LABEL, np.float32)
_LABEL_WEIGHTS[[UNRESOLVED, COIL_OR_UNRESOLVED]] = 0.15, 0.7

# The blocks of columns: the votes, the middle one again by the best quality, the words' vote and
# their strength, the traits of the closest templates, and four that describe all of them.
_SCALED_VOTE = len(_SHARPNESS) * NO_LABEL
_WORD_VOTE = _SCALED_VOTE + NO_LABEL
_TRAITS, _TRAIT_COUNT = _WORD_VOTE + NO_LABEL + 1, 9
_OVERALL = _TRAITS + _TRAIT_COUNT
COLUMNS = _OVERALL + 4
# The traits that make a template's quality.
_LOCAL, _IDENTITY = 2, 3


def template_evidence(sequence: str, relatives: Sequence[Relative]) -> Floats:
    """(length, COLUMNS). The last column is 0 where no relative comes near."""
    query = encode_residues(sequence)
    # Each relative has a row, with a place for each residue of the query.
    residues = np.full((len(relatives), len(query)), DUMMY, np.uint8)
    labels = np.zeros((*residues.shape, NO_LABEL), np.float32)
    traits = np.empty((len(relatives), _TRAIT_COUNT, len(query)), np.float32)
    for row, relative in enumerate(relatives):
        library, index = relative.selection.library, relative.sequence
        places = relative.query_places, relative.template_places
        _lay_labels(
            library.labels, library.label_starts, library.first_chain, relative.selection.chains,
            index, *places, labels[row],
        )  # fmt: skip
        _lay_residues(
            query, relative.residues, *places, relative.identity, relative.score,
            residues[row], traits[row],
        )  # fmt: skip
    columns = _summed_up(residues, labels, traits)
    _add_word_votes(query, relatives[:_WORD_CHAINS], columns)
    return columns


@kernel
def _lay_labels(
    labels: Codes, label_starts: Integers, first_chain: Integers, visible: NDArray[np.bool_],
    sequence: int, ours: Integers, theirs: Integers, shares: Floats,
) -> None:  # fmt: skip
    """The labels of the aligned residues, averaged over the distinct ones of this sequence."""
    seen = {-1}
    for chain in range(first_chain[sequence], first_chain[sequence + 1]):
        if visible[chain] and label_starts[chain] not in seen:
            seen.add(label_starts[chain])
            for pair in range(len(ours)):
                label = labels[label_starts[chain] + theirs[pair]]
                if label < NO_LABEL:
                    shares[ours[pair], label] += _LABEL_WEIGHTS[label]
    for place in ours:
        total = max(_sum(shares, place), 1e-6)
        for label in range(NO_LABEL):
            shares[place, label] /= total


@kernel
def _lay_residues(
    query: Codes, template: Codes, ours: Integers, theirs: Integers, identity: float, score: int,
    residues: Codes, traits: Floats,
) -> None:  # fmt: skip
    """``traits`` are in the order of their columns, which trained models rely on."""
    same, scores, gap_edges = np.zeros((3, len(query)), np.float32)
    for pair, place in enumerate(ours):
        residues[place] = letter = template[theirs[pair]]
        same[place], scores[place] = letter == query[place], SCORES[query[place], letter] / 4
        if pair and place - ours[pair - 1] + theirs[pair] - theirs[pair - 1] > 2:
            gap_edges[place] = 4
    near, local = moving_mean(same, 3), moving_mean(same, 10)
    scores, gap_edges = moving_mean(scores, 5), moving_mean(gap_edges, 3)
    strength, coverage = np.log(score / 200), len(ours) / len(template)
    for i in range(len(query)):
        traits[0, i], traits[1, i], traits[_LOCAL, i] = same[i], near[i], local[i]
        traits[_IDENTITY, i], traits[4, i], traits[5, i] = identity, identity**8, scores[i]
        traits[6, i], traits[7, i], traits[8, i] = gap_edges[i], strength, coverage


@kernel
def _summed_up(residues: Codes, labels: Floats, traits: Floats) -> Floats:
    """All columns but the words'."""
    count, length = residues.shape
    columns, own_shares = np.zeros((length, COLUMNS), np.float32), _own_shares(residues)
    gapped, covered = _gapped_shares(residues, own_shares), np.zeros(length, np.float32)
    voters, qualities, shares = np.empty(count, np.int64), np.empty(count), np.empty(count)
    for place in range(length):
        voting, top, weight = 0, 0.0, 0.0
        for row in range(count):
            quality = (traits[row, _LOCAL, place] + traits[row, _IDENTITY, place]) / 2
            if residues[row, place] != DUMMY and quality > 0 and _sum(labels[row], place) > 0:
                voters[voting], qualities[voting] = row, quality
                voting, top, weight = voting + 1, max(top, quality), weight + own_shares[row]
        for block, sharpness in enumerate(_SHARPNESS):
            total = 1e-9
            for i in range(voting):
                shares[i] = own_shares[voters[i]] * np.exp(sharpness * (qualities[i] - top))
                total += shares[i]
            for i in range(voting):
                shares[i] /= total
                for label in range(NO_LABEL):
                    share = shares[i] * labels[voters[i], place, label]
                    columns[place, block * NO_LABEL + label] += share
        for label in range(NO_LABEL):
            columns[place, _SCALED_VOTE + label] = columns[place, NO_LABEL + label] * top
        # Each trait describes the closest templates, by the last vote's weights.
        for i in range(voting):
            for trait in range(_TRAIT_COUNT):
                columns[place, _TRAITS + trait] += shares[i] * traits[voters[i], trait, place]
        columns[place, _OVERALL], columns[place, _OVERALL + 1] = top, np.log1p(weight) / 2
        columns[place, _OVERALL + 2], covered[place] = gapped[place], voting > 0
    for place, nearby in enumerate(moving_mean(covered, 4)):
        columns[place, _OVERALL + 3] = min(2 * nearby, 1)
    return columns


@kernel
def _own_shares(residues: Codes) -> Floats:
    """One over the number of each relative's near-copies, itself included."""
    shares = np.empty(len(residues), np.float32)
    for row in range(len(residues)):
        copies = 0
        for other in range(len(residues)):
            aligned = agreeing = 0
            for place in range(residues.shape[1]):
                letter = residues[row, place]
                aligned += letter != DUMMY
                agreeing += (letter != DUMMY) & (letter == residues[other, place])
            copies += agreeing >= _NEAR_COPY * aligned
        shares[row] = 1 / copies
    return shares


@kernel
def _gapped_shares(residues: Codes, own_shares: Floats) -> Floats:
    """Of the relatives that span each residue, the share that have a gap there."""
    gapped, spanning = np.zeros((2, residues.shape[1]), np.float32)
    for row in range(len(residues)):
        first, last = 0, residues.shape[1] - 1
        while residues[row, first] == DUMMY:
            first += 1
        while residues[row, last] == DUMMY:
            last -= 1
        for place in range(first, last + 1):
            spanning[place] += own_shares[row]
            gapped[place] += own_shares[row] * (residues[row, place] == DUMMY)
    return gapped / (spanning + np.float32(1e-9))


@kernel
def _sum(votes: Floats, place: int) -> float:
    total = 0.0
    for label in range(NO_LABEL):
        total += votes[place, label]
    return total


def _add_word_votes(query: Codes, relatives: Sequence[Relative], columns: Floats) -> None:
    """The word scan over the relatives alone: it also sees repeats and other alignments."""
    selections = list({id(r.selection): r.selection for r in relatives}.values())
    ranges = []
    for selection in selections:
        indices = sorted(r.sequence for r in relatives if r.selection is selection)
        start_of = selection.library.starts.item
        ranges.append(np.array([(start_of(i), start_of(i + 1) - PADDING) for i in indices]))
    words = nearest_words(query, selections, _WORDS, ranges=ranges)
    strength = (words.scores / _WORDS.length).astype(np.float32)
    weights = np.exp(2 * np.minimum(strength, 9)) * (words.scores != NO_SCORE)
    _lay_word_votes(vote(words, selections, _WORDS, weights), strength, _WORDS.length // 2, columns)


@kernel
def _lay_word_votes(votes: Floats, strength: Floats, reach: int, columns: Floats) -> None:
    best = moving_mean(np.maximum(strength[:, 0], np.float32(0)), reach)
    for place in range(len(votes)):
        total = _sum(votes, place) + 200
        for label in range(NO_LABEL):
            columns[place, _WORD_VOTE + label] = votes[place, label] / total
        columns[place, _WORD_VOTE + NO_LABEL] = best[place] / 4
