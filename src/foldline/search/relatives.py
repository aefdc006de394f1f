"""Find a query's relatives: seeds, then ungapped matches, then gapped alignments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from foldline.core.prediction import TemplateMatch
from foldline.core.states import Codes
from foldline.library.scores import SCORES, UNKNOWN, encode_residues, padded
from foldline.library.store import PADDING, Selection
from foldline.numeric.compiled import kernel
from foldline.search.align import best_alignment, best_scores
from foldline.search.complexity import low_complexity
from foldline.search.scan import Integers
from foldline.search.seeded import seeded_segments, segments_of_copies
from foldline.search.significance import corrected_score, evalue, lowest_score

# The chance matches allowed a protein. In a library of real size, the seeds miss nine in ten.
HIGHEST_EVALUE = 0.3
# A masked residue says nothing, even against a template's unknown one.
_SCORES = SCORES.copy()
_SCORES[UNKNOWN, UNKNOWN] = 0
_LOWEST_UNGAPPED_SCORE, _WEAK_SCORE, _STRONG_SCORE = 42, 70, 120
# How many candidates are scored with gaps, and then aligned, over any one stretch of the query.
_CANDIDATE_DEPTH, _ALIGNMENT_DEPTH = 32, 6
# A histidine tag comes with the same linkers and protease sites in unrelated constructs.
_TAG = re.compile(
    r"(?:^.{0,25}|.{0,8})H{5,}(?:.{0,25}?(?:LVPRGS|ENLYFQ|LEVLFQ|DDDDK).{0,4}|.{0,8})"
)


@dataclass(frozen=True)
class Relative:
    selection: Selection
    sequence: int
    score: int
    query_places: NDArray[np.intp]  # the aligned pairs
    template_places: NDArray[np.intp]
    identity: float
    evalue: float

    @cached_property
    def name(self) -> str:
        return self.selection.name(self.sequence)

    @property
    def residues(self) -> Codes:
        return self.selection.library.residues(self.sequence)

    @property
    def span(self) -> tuple[int, int]:
        """Its first and last place in the query."""
        return self.query_places.item(0), self.query_places.item(-1)

    def match(self) -> TemplateMatch:
        places = (*self.span, self.template_places.item(0), self.template_places.item(-1))
        start, end, first, last = (place + 1 for place in places)
        identity, expected = round(100 * self.identity, 1), float(f"{self.evalue:.2g}")
        return TemplateMatch(self.name, start, end, first, last, identity, expected)


def find_relatives(
    sequence: str,
    selections: Sequence[Selection],
    *,
    protein_length: int | None = None,
    exhaustive: bool = False,
) -> list[Relative]:
    """Significant alignments, by falling score.

    E-values are for ``protein_length`` residues, where ``sequence`` is a window of a protein.
    ``exhaustive`` skips the seeds, to measure their cost.
    """
    if not selections:
        return []
    query, masked = encode_residues(sequence), mask_uninformative(sequence)
    rows = _everything(query, selections) if exhaustive else _candidates(masked, selections)
    if not len(rows):
        return []
    for number, selection in enumerate(selections):
        _score_with_gaps(masked, selection.library.text, selection.library.starts, rows, number)
    searched = (protein_length or len(query)) * sum(selection.end for selection in selections)
    # The correction for composition only lowers a score, so the rest need no alignment.
    lowest = max(lowest_score(HIGHEST_EVALUE, searched), 0)
    chosen = _spread(rows, lowest, _ALIGNMENT_DEPTH * (1 + exhaustive), _ALIGNMENT_DEPTH)
    relatives = []
    for _, index, _, _, number in chosen.tolist():
        selection = selections[number]
        template = selection.library.residues(index)
        corrected, score, ours, theirs, identity = _align(query, masked, template)
        if (expected := evalue(corrected, searched)) <= HIGHEST_EVALUE:
            relatives.append(Relative(selection, index, score, ours, theirs, identity, expected))
    return relatives


def mask_uninformative(sequence: str) -> Codes:
    """Residue codes with tags and low-complexity stretches as X: they match anything alike."""
    codes = encode_residues(sequence)
    codes[low_complexity(codes, 12, 0.28)] = UNKNOWN
    if "HHHHH" in sequence:
        for tag in _TAG.finditer(sequence):
            codes[tag.start() : tag.end()] = UNKNOWN
    return codes


def _candidates(masked: Codes, selections: Sequence[Selection]) -> Integers:
    """Rows of (score, sequence, query start, query end, selection), best first."""
    query, rows = padded(masked, PADDING), []
    for number, selection in enumerate(selections):
        library = selection.library
        found = seeded_segments(
            query, library.text, selection.end, *library.seeds, SCORES, _LOWEST_UNGAPPED_SCORE
        )
        copied = segments_of_copies(
            query, library.text, library.starts, selection.sequences, *library.copies, found,
            SCORES, _LOWEST_UNGAPPED_SCORE,
        )  # fmt: skip
        found = np.concatenate((found, copied))
        order = found[:, 1].argsort()
        rows.append(_best_of_each(found, order, library.starts, selection.sequences, number))
    return _spread(np.concatenate(rows), 0.0, _CANDIDATE_DEPTH, _CANDIDATE_DEPTH // 4)


@kernel
def _best_of_each(
    segments: Integers, order: Integers, starts: Integers, visible: NDArray[np.bool_], number: int
) -> Integers:
    """A row for each visible sequence, oldest first. ``order`` is by place in the text."""
    rows, count, sequence = np.empty((len(segments), 5), np.int64), 0, 0
    for index in order:
        score, position, start, end = segments[index]
        while starts[sequence + 1] <= position:
            sequence += 1
        if not visible[sequence]:
            continue
        if not count or rows[count - 1, 1] != sequence:
            count += 1
        elif (-score, start, end) >= (-rows[count - 1, 0], rows[count - 1, 2], rows[count - 1, 3]):
            continue
        for column, value in enumerate((score, sequence, start, end, number)):
            rows[count - 1, column] = value
    return rows[:count]


def _everything(query: Codes, selections: Sequence[Selection]) -> Integers:
    rows = [
        (0, index, 0, len(query), number)
        for number, selection in enumerate(selections)
        for index in np.flatnonzero(selection.sequences).tolist()
    ]
    return np.array(rows, np.int64)


@kernel
def _score_with_gaps(
    masked: Codes, text: Codes, starts: Integers, rows: Integers, number: int
) -> None:
    """Replace the scores in one selection's rows."""
    lengths = np.zeros(len(rows), np.int64)
    for row in range(len(rows)):
        if rows[row, 4] == number:
            lengths[row] = starts[rows[row, 1] + 1] - starts[rows[row, 1]] - PADDING
    order, count = _falling(lengths), 0
    begins, ends = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    for row in order:
        if lengths[row]:
            begins[count] = starts[rows[row, 1]]
            ends[count], count = begins[count] + lengths[row], count + 1
    for index, score in enumerate(best_scores(masked, text, begins[:count], ends[:count], _SCORES)):
        rows[order[index], 0] = score


@kernel
def _spread(rows: Integers, lowest: float, depth: int, weak_depth: int) -> Integers:
    """Take matches, best first, while their stretch of the query is covered less than ``depth``.

    So a crowded domain does not hide its neighbour. Strong matches of nearly one score are
    mostly copies of one protein, and get only a share of that depth.
    """
    chosen, count = np.empty_like(rows), 0
    for index in _falling(rows[:, 0].copy()):
        score, start, end = rows[index, 0], rows[index, 2], rows[index, 3]
        if score <= lowest:
            break
        allowed = (depth if score > _WEAK_SCORE else weak_depth) * (end - start)
        cover = alike = 0
        for other in range(count):
            overlap = max(min(end, chosen[other, 3]) - max(start, chosen[other, 2]), 0)
            cover += overlap
            alike += overlap * (score > _STRONG_SCORE and score > 0.97 * chosen[other, 0])
            if cover >= allowed or 3 * alike >= allowed:
                break
        else:
            for column in range(5):
                chosen[count, column] = rows[index, column]
            count += 1
    return chosen[:count]


@kernel
def _falling(values: Integers) -> Integers:
    """The order of small numbers, none negative, by counting. Equal ones stay as they are."""
    highest = before = 0
    for value in values:
        highest = max(highest, value)
    places, order = np.zeros(highest + 1, np.int64), np.empty(len(values), np.int64)
    for value in values:
        places[value] += 1
    for value in range(len(places) - 1, -1, -1):
        places[value], before = before, before + places[value]
    for index, value in enumerate(values):
        order[places[value]] = index
        places[value] += 1
    return order


@kernel
def _align(
    query: Codes, masked: Codes, template: Codes
) -> tuple[float, int, Integers, Integers, float]:
    """The corrected score, and then a ``Relative``'s score, places and identity."""
    score, ours, theirs = best_alignment(masked, template, _SCORES)
    corrected = corrected_score(masked, template, ours, theirs, _SCORES)
    # Masked ends score nothing, but belong to the match where they are identical.
    before = _shared(query, ours[0], template, theirs[0], -1)
    after = _shared(query, ours[-1], template, theirs[-1], 1)
    ours, theirs = _widened(ours, before, after), _widened(theirs, before, after)
    same = 0
    for pair in range(len(ours)):
        same += query[ours[pair]] == template[theirs[pair]]
    return corrected, score, ours, theirs, same / len(ours)


@kernel
def _shared(query: Codes, ours: int, template: Codes, theirs: int, step: int) -> int:
    """How many identical residues follow this pair in one direction."""
    count = 0
    while True:
        ours, theirs = ours + step, theirs + step
        inside = 0 <= ours < len(query) and 0 <= theirs < len(template)
        if not inside or query[ours] != template[theirs]:
            return count
        count += 1


@kernel
def _widened(places: Integers, before: int, after: int) -> Integers:
    widened = np.empty(before + len(places) + after, np.int64)
    for index in range(len(widened)):
        nearest = min(max(index - before, 0), len(places) - 1)
        widened[index] = places[nearest] + index - before - nearest
    return widened
