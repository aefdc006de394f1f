"""Trained models: ONNX networks, what each reads and gives, and fitted numbers, in one file."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from foldline.core.states import Floats
from foldline.io.files import PACKAGE_DATA
from foldline.io.stored import Stored, store
from foldline.numeric.runtime import open_session

SUFFIX = ".flmodel"
VERSION = 2

# Named groups of columns, with a row for each residue.
Blocks = Mapping[str, Floats]

# Version 1 files do not describe their networks, which were all of these shapes.
_STATES_AND_MASK = {"ss8": 8, "unresolved": 1}
_VERSION_1_NETWORKS = {
    "head": {"inputs": ["features"], "outputs": _STATES_AND_MASK},
    "fusion": {"inputs": [*_STATES_AND_MASK, "templates"], "outputs": _STATES_AND_MASK},
    "first_a": {"inputs": ["windows"], "outputs": {"ss3": 3}},
    "first_b": {"inputs": ["windows"], "outputs": {"ss3": 3}},
    "second": {"inputs": ["windows"], "outputs": {"ss3": 3}},
}


class Network:
    """Maps one protein's blocks of inputs to blocks of logits. Safe to call from several threads.

    ``inputs`` names the blocks in the graph's order; ``outputs`` also gives each one's width.
    """

    def __init__(self, graph: bytes, inputs: Sequence[str], outputs: Mapping[str, int]) -> None:
        self.graph, self.inputs, self.outputs = graph, list(inputs), dict(outputs)
        self._session, self._columns = open_session(graph), columns_of(outputs)

    def __call__(self, blocks: Blocks) -> dict[str, Floats]:
        first, *others = (blocks[name] for name in self.inputs)
        inputs = np.hstack([first, *others]) if others else first
        (logits,) = self._session.run(None, {"inputs": inputs[None]})
        return {name: logits[0, :, own] for name, own in self._columns.items()}


class Committee:
    """Networks with the same inputs. Each output is the mean over those that have it."""

    def __init__(self, networks: Mapping[str, Network]) -> None:
        self.networks = dict(networks)
        self.outputs = {name: n for own in networks.values() for name, n in own.outputs.items()}

    def __call__(self, blocks: Blocks) -> dict[str, Floats]:
        each = [network(blocks) for network in self.networks.values()]
        if len(each) == 1:
            return each[0]
        means: dict[str, Any] = {}
        for name in self.outputs:
            first, *others = (own[name] for own in each if name in own)
            means[name] = sum(others, first) / (1 + len(others)) if others else first
        return means


def columns_of(widths: Mapping[str, int]) -> dict[str, slice]:
    """Where each block stands when they are joined."""
    edges = itertools.pairwise(itertools.accumulate(widths.values(), initial=0))
    return dict(zip(widths, itertools.starmap(slice, edges), strict=True))


class Model:
    def __init__(self, path: Path, method: str) -> None:
        remedy = f"Reinstall foldline or, if it is your own, run `foldline train {method}` again."
        self._stored = Stored(path, f"{method} model", VERSION, remedy)
        self.checksum = self._stored.checksum
        self.facts = self._stored.facts
        if self._stored.version == 1:
            self.facts |= {"encoder": self.facts.get("size"), "networks": _VERSION_1_NETWORKS}

    def network(self, name: str) -> Network:
        return Network(self._stored.arrays[name].tobytes(), **self.facts["networks"][name])

    def committee(self) -> Committee:
        return Committee({name: self.network(name) for name in self._stored.arrays})


def shipped(name: str) -> Path:
    return PACKAGE_DATA / f"{name}{SUFFIX}"


def model_kind(path: Path) -> str:
    """The `foldline train` command that wrote it."""
    stored = Stored(path, None, VERSION, "Name a model written by `foldline train`.")
    return stored.kind.removesuffix(" model")


def write_model(
    path: Path, method: str, facts: Mapping[str, Any], networks: Mapping[str, Network]
) -> None:
    arrays = {name: np.frombuffer(network.graph, np.uint8) for name, network in networks.items()}
    described = {name: {"inputs": n.inputs, "outputs": n.outputs} for name, n in networks.items()}
    store(path, f"{method} model", VERSION, {**facts, "networks": described}, arrays)
