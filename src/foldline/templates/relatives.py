"""Find a query's relatives: seeds, then ungapped matches, then gapped alignments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyopal
from numpy.typing import NDArray
from scoring_matrices.lib import ScoringMatrix

from foldline.compiled import kernel
from foldline.prediction import TemplateMatch
from foldline.states import Codes, as_bytes, runs, spell
from foldline.templates.library import PADDING, Selection
from foldline.templates.scan import Integers
from foldline.templates.scores import DUMMY, LETTERS, SCORES, UNKNOWN, encode_residues
from foldline.templates.seeds import seeded_segments

_MATRIX = ScoringMatrix(SCORES[:DUMMY, :DUMMY].tolist(), alphabet=LETTERS)
_ALIGNER = pyopal.Aligner(_MATRIX, gap_open=16, gap_extend=2)
# Round Karlin-Altschul parameters for these scores, and the chance hits allowed a search.
_LAMBDA, _K, _EXPECTED = 0.21, 0.05, 0.1
_LOWEST_UNGAPPED_SCORE = 42
# How many candidates are scored with gaps, and then aligned, over any one stretch of the query.
_CANDIDATE_DEPTH, _ALIGNMENT_DEPTH = 40, 8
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

    @property
    def aligned_residues(self) -> Codes:
        return self.selection.library.residues(self.sequence)[self.template_places]

    def match(self, offset: int) -> TemplateMatch:
        """As reported, for a query that starts ``offset`` residues into its protein."""
        name = self.selection.name(self.sequence)
        start, end = (self.query_places[[0, -1]] + offset + 1).tolist()
        first, last = (self.template_places[[0, -1]] + 1).tolist()
        return TemplateMatch(name, start, end, first, last, round(100 * self.identity, 1))


def find_relatives(
    sequence: str, selections: Sequence[Selection], *, exhaustive: bool = False
) -> list[Relative]:
    """Significant alignments, best first. ``exhaustive`` skips the seeds, to measure their cost."""
    if not selections:
        return []
    query, masked = encode_residues(sequence), mask_uninformative(sequence)
    if exhaustive:
        candidates = [(s, int(i)) for s in selections for i in np.flatnonzero(s.sequences)]
    else:
        candidates = _candidates(masked, selections)
    if not candidates:
        return []
    letters = spell(masked, LETTERS)
    targets = [spell(selection.library.residues(index), LETTERS) for selection, index in candidates]
    scored = _ALIGNER.align(letters, pyopal.Database(targets, LETTERS), mode="score")
    searched = len(query) * sum(selection.end for selection in selections)
    lowest = np.log(_K * searched / _EXPECTED) / _LAMBDA
    significant = sorted((-hit.score, hit.target_index) for hit in scored if hit.score >= lowest)
    depth, relatives = np.zeros(len(query), np.int64), []
    for tried, (_, index) in enumerate(significant):
        if tried == _ALIGNMENT_DEPTH * (2 + len(query) // 200):
            break
        relative = _align(query, letters, targets[index], *candidates[index])
        if np.mean(depth[relative.query_places] < _ALIGNMENT_DEPTH) > 0.2:
            depth[relative.query_places] += 1
            relatives.append(relative)
    return relatives


def mask_uninformative(sequence: str) -> Codes:
    """Residue codes with tags and low-complexity stretches as X: they match anything alike."""
    codes = encode_residues(sequence)
    _mask_low_complexity(codes)
    if "HHHHH" in sequence:
        for tag in _TAG.finditer(sequence):
            codes[tag.start() : tag.end()] = UNKNOWN
    return codes


@kernel
def _mask_low_complexity(codes: Codes) -> None:
    """Overwrite each window of 12 in which over 28% of the pairs of residues are equal."""
    original = codes.copy()
    for start in range(len(codes) - 11):
        pairs = 0
        for first in range(start, start + 12):
            for second in range(start, first):
                pairs += original[first] == original[second]
        if pairs > 18:
            codes[start : start + 12] = UNKNOWN


def _candidates(masked: Codes, selections: Sequence[Selection]) -> list[tuple[Selection, int]]:
    padded = np.pad(masked, PADDING, constant_values=DUMMY)
    rows = [np.empty((0, 5), np.int64)]
    for number, selection in enumerate(selections):
        library = selection.library
        found = seeded_segments(
            padded, library.text, selection.end, *library.seeds, SCORES, _LOWEST_UNGAPPED_SCORE
        )
        found[:, 1] = np.searchsorted(library.starts, found[:, 1], "right") - 1
        found = found[selection.sequences[found[:, 1]]]
        rows.append(np.column_stack([found, np.full(len(found), number)]))
    found = np.concatenate(rows)
    found = found[np.argsort(-found[:, 0], kind="stable")]
    _, best_of_each = np.unique(found[:, 1] * len(selections) + found[:, 4], return_index=True)
    found = found[np.sort(best_of_each)]
    spread = _spread(found, len(padded))
    return [(selections[number], index) for _, index, _, _, number in found[spread].tolist()]


@kernel
def _spread(segments: Integers, length: int) -> NDArray[np.bool_]:
    """Take segments best first, so that a crowded domain does not hide its neighbour."""
    depth, taken = np.zeros(length, np.int64), np.zeros(len(segments), np.bool_)
    for index in range(len(segments)):
        stretch = depth[segments[index, 2] : segments[index, 3]]
        crowding = _CANDIDATE_DEPTH if segments[index, 0] > 70 else _CANDIDATE_DEPTH // 4
        if stretch.sum() < crowding * len(stretch):
            taken[index] = True
            stretch += 1
    return taken


def _align(query: Codes, masked: str, target: str, selection: Selection, index: int) -> Relative:
    (result,) = _ALIGNER.align(masked, pyopal.Database([target], LETTERS), mode="full")
    # D is a query residue against a gap, I a template residue against a gap.
    steps = as_bytes(result.alignment)
    paired = (steps != ord("D")) & (steps != ord("I"))
    ours = (result.query_start - 1 + np.cumsum(steps != ord("I")))[paired]
    theirs = (result.target_start - 1 + np.cumsum(steps != ord("D")))[paired]
    template = selection.library.residues(index)
    # Masked ends score nothing, but belong to the match where they are identical.
    before = _shared(query[: ours[0]][::-1], template[: theirs[0]][::-1])
    after = _shared(query[ours[-1] + 1 :], template[theirs[-1] + 1 :])
    ours, theirs = (
        np.concatenate([np.arange(p[0] - before, p[0]), p, np.arange(1, after + 1) + p[-1]])
        for p in (ours, theirs)
    )
    identity = float(np.mean(query[ours] == template[theirs]))
    return Relative(selection, index, result.score, ours, theirs, identity)


def _shared(ours: Codes, theirs: Codes) -> int:
    """The length of the common beginning."""
    same = ours[: len(theirs)] == theirs[: len(ours)]
    return int(runs(same)[1][0]) if len(same) and same[0] else 0
