"""The templates of a whole protein, from the relatives of its overlapping windows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from foldline.core.prediction import TemplateMatch
from foldline.core.states import Codes
from foldline.library.scores import encode_residues
from foldline.search.relatives import Relative


def merge_matches(
    sequence: str, by_window: Iterable[tuple[slice, Sequence[Relative]]]
) -> tuple[TemplateMatch, ...]:
    """Each template once, best first; again only for a repeat at another place in the protein.

    The windows come in order. A match joined from several has the E-value of its best part.
    """
    query = encode_residues(sequence)
    by_template: dict[str, list[Relative]] = {}
    for window, relatives in by_window:
        for relative in relatives:
            part = relative
            if window.start:
                part = replace(relative, query_places=relative.query_places + window.start)
            parts = by_template.setdefault(part.name, [])
            for index, earlier in enumerate(parts):
                if joined := _join(query, earlier, part):
                    parts[index] = joined
                    break
            else:
                parts.append(part)
    kept = [match for parts in by_template.values() for match in _apart(parts)]
    return tuple(match.match() for match in sorted(kept, key=_rank))


def _rank(relative: Relative) -> tuple[float, int]:
    return relative.evalue, -relative.score


def _join(query: Codes, first: Relative, second: Relative) -> Relative | None:
    """One alignment of both, if they share a pair or follow one another in both sequences."""
    if first.selection is not second.selection or first.sequence != second.sequence:
        return None
    pairs = [np.column_stack([r.query_places, r.template_places]) for r in (first, second)]
    if (pairs[1][0] > pairs[0][-1]).all():
        path = np.concatenate(pairs)
    else:
        _, left, right = np.intersect1d(pairs[0][:, 0], pairs[1][:, 0], return_indices=True)
        shared = np.flatnonzero(pairs[0][left, 1] == pairs[1][right, 1])
        if not len(shared):
            return None
        # In the middle of the overlap, neither is cut short by the edge of its window.
        middle = shared[len(shared) // 2]
        path = np.concatenate([pairs[0][: left[middle]], pairs[1][right[middle] :]])
    ours, theirs = path.T
    identity = float(np.mean(query[ours] == first.residues[theirs]))
    best = min(first, second, key=_rank)
    return replace(best, query_places=ours, template_places=theirs, identity=identity)


def _apart(parts: Sequence[Relative]) -> list[Relative]:
    """Of one template's alignments to the same stretch, the best."""
    kept: list[Relative] = []
    for part in sorted(parts, key=_rank):
        if all(part.span[1] < other.span[0] or other.span[1] < part.span[0] for other in kept):
            kept.append(part)
    return kept
