"""Trained models: ONNX networks and fitted numbers in one stored file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from foldline.files import PACKAGE_DATA
from foldline.runtime import open_session
from foldline.states import Floats
from foldline.stored import Stored, store

SUFFIX = ".flmodel"


class Network:
    """Maps one protein's rows of inputs to rows of logits. Safe to call from several threads."""

    def __init__(self, graph: bytes) -> None:
        self._session = open_session(graph)

    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray(self._session.run(None, {"inputs": inputs[None]})[0][0])


class Model:
    def __init__(self, path: Path, method: str) -> None:
        remedy = f"Reinstall foldline or, if it is your own, run `foldline train {method}` again."
        self.stored = Stored(path, f"{method} model", remedy)
        self.facts = self.stored.facts

    def network(self, name: str) -> Network:
        return Network(self.stored.arrays[name].tobytes())


def shipped(name: str) -> Path:
    return PACKAGE_DATA / f"{name}{SUFFIX}"


def write_model(
    path: Path, method: str, facts: Mapping[str, Any], graphs: Mapping[str, bytes]
) -> None:
    arrays = {name: np.frombuffer(graph, np.uint8) for name, graph in graphs.items()}
    store(path, f"{method} model", facts, arrays)
