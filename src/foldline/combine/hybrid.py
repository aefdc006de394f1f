"""Nnessy's hybrid: templates where their estimated accuracy is high enough."""

import dataclasses
from collections.abc import Callable, Sequence

from foldline.prediction import Prediction


def hybrid(
    templates: Sequence[Prediction],
    alternate: Callable[[list[int]], Sequence[Prediction]],
    threshold: float,
) -> list[Prediction]:
    """``alternate`` predicts the proteins at the given places. A note names the method chosen."""
    weak = [place for place, ours in enumerate(templates) if (ours.estimated_q3 or 0) < threshold]
    others = dict(zip(weak, alternate(weak), strict=True)) if weak else {}
    return [_as_hybrid(others.get(place, ours), ours) for place, ours in enumerate(templates)]


def _as_hybrid(chosen: Prediction, templates: Prediction) -> Prediction:
    note = "; ".join(filter(None, [f"chose {chosen.method}", chosen.note]))
    return dataclasses.replace(chosen, protein=templates.protein, method="hybrid", note=note)
