"""Nnessy's hybrid: templates where their estimated accuracy is high enough."""

import dataclasses
from collections.abc import Callable

from foldline.prediction import Prediction


def hybrid(
    templates: Prediction, alternate: Callable[[], Prediction], threshold: float
) -> Prediction:
    """The note names the method that was chosen."""
    chosen = templates if (templates.estimated_q3 or 0) >= threshold else alternate()
    note = "; ".join(filter(None, [f"chose {chosen.method}", chosen.note]))
    return dataclasses.replace(chosen, protein=templates.protein, method="hybrid", note=note)
