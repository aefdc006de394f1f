"""A template library on disk, and the part of it that one query may see."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from foldline.core.errors import InputError
from foldline.core.protein import Chain, entry_of
from foldline.core.states import SS8, UNLABELLED, Codes, as_bytes, encode, spell
from foldline.decoding.structure import COUNTS_SHAPE, Counts, count_structure
from foldline.io.stored import Stored, store
from foldline.library.copies import group_copies
from foldline.library.scores import DUMMY, LETTERS, encode_residues
from foldline.library.seeds import index_seeds

VERSION = 2
_KIND = "template library"
# Labels: the eight observed states, and then these.
UNRESOLVED, COIL_OR_UNRESOLVED, NO_LABEL = 8, 9, 10
COIL = SS8.index("C")
# Dummies between sequences: half of the longest word.
PADDING = 16
UNDATED = date.max.toordinal()
_MOST_RESIDUES = 2**32 - 1


class Visibility(NamedTuple):
    """Which chains a query may see."""

    before: date | None = None
    undated: bool = False  # whether chains without a date pass ``before``
    not_entry: str | None = None  # any chain id of an entry to hide
    not_sequence: str | None = None


EVERYTHING = Visibility()


class Library:
    """A memory-mapped library. Each distinct sequence is stored once, oldest first."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        remedy = "Make one with `foldline library build` or `foldline library fetch`."
        self.stored = Stored(self.path, _KIND, VERSION, remedy)
        arrays = self.stored.arrays
        self.text: Codes = arrays["text"]
        self.starts: NDArray[np.int64] = arrays["starts"]
        self.first_chain: NDArray[np.int64] = arrays["first_chain"]
        self.labels: Codes = arrays["labels"]
        self.label_starts: NDArray[np.int64] = arrays["label_starts"]
        self.released: NDArray[np.int32] = arrays["released"]
        self.seeds = arrays["seed_starts"], arrays["seed_positions"]
        if self.stored.version == 1:  # it groups nothing, and has seeds for every sequence
            zeros = np.frombuffer(bytes(self.starts.nbytes), np.int64)
            arrays = {"first_copy": zeros, "copies": zeros[:0].reshape(0, 2)}
        self.copies = arrays["first_copy"], arrays["copies"]

    def info(self) -> dict[str, Any]:
        dates = self.released[self.released != UNDATED]
        sequences = len(self.starts) - 1
        return {
            "path": str(self.path),
            "format_version": self.stored.version,
            "chains": len(self.released),
            "sequences": sequences,
            "words": int(self.starts[-1]) - PADDING * (sequences + 1),
            "first_release": str(date.fromordinal(dates.min())) if len(dates) else None,
            "last_release": str(date.fromordinal(dates.max())) if len(dates) else None,
            "undated_chains": len(self.released) - len(dates),
            "sources": self.stored.facts["sources"],
        }

    def describe(self) -> dict[str, Any]:
        """For provenance: what the library holds, but not where it lies."""
        sources = self.stored.facts["sources"]
        return {"checksum": self.stored.checksum, "chains": len(self.released), "sources": sources}

    def residues(self, sequence: int) -> Codes:
        return self.text[self.starts.item(sequence) : self.starts.item(sequence + 1) - PADDING]

    def chain_id(self, chain: int) -> str:
        start, end = self.stored.arrays["id_starts"][chain : chain + 2].tolist()
        return self.stored.arrays["ids"][start:end].tobytes().decode()

    def chains(self) -> Iterator[Chain]:
        for sequence in range(len(self.starts) - 1):
            letters = spell(self.residues(sequence), LETTERS)
            for chain in range(self.first_chain[sequence], self.first_chain[sequence + 1]):
                labels = self.labels[self.label_starts[chain] :][: len(letters)]
                masked = COIL_OR_UNRESOLVED not in labels
                day = int(self.released[chain])
                yield Chain(
                    self.chain_id(chain),
                    letters,
                    spell(labels, SS8 + "CC" + UNLABELLED),
                    spell(labels, "11111111011") if masked else "",
                    None if day == UNDATED else date.fromordinal(day),
                )

    def select(self, visibility: Visibility = EVERYTHING) -> "Selection":
        before, undated, not_entry, not_sequence = visibility
        visible = self.released < before.toordinal() if before else self.released <= UNDATED
        if undated:
            visible |= self.released == UNDATED
        if not_entry is not None:
            visible &= self.stored.arrays["entries"] != _entry_hash(not_entry)
        if not_sequence is not None:
            codes = encode_residues(not_sequence)
            for sequence in np.flatnonzero(self._lengths == len(codes)).tolist():
                if np.array_equal(self.residues(sequence), codes):
                    visible[self.first_chain[sequence] : self.first_chain[sequence + 1]] = False
        years = self.stored.arrays["years"]
        # Whole earlier years only, so that no later structure shapes the decoder.
        earlier = years < before.year if before else years > 0
        return Selection(self, visible, self.stored.arrays["counts"][earlier].sum(axis=0))

    @cached_property
    def _lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts) - PADDING


@dataclass(frozen=True)
class Selection:
    library: Library
    chains: NDArray[np.bool_]
    counts: Counts

    @cached_property
    def sequences(self) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(self.chains, self.library.first_chain[:-1])

    @cached_property
    def end(self) -> int:
        """The end of the last visible sequence in the library's text."""
        shown = np.flatnonzero(self.sequences)
        return int(self.library.starts[shown[-1] + 1]) - PADDING if len(shown) else PADDING

    def name(self, sequence: int) -> str:
        """The id of the earliest visible chain that has this sequence."""
        chain = self.library.first_chain.item(sequence)
        while not self.chains[chain]:
            chain += 1
        return self.library.chain_id(chain)


def write_library(chains: Iterable[Chain], path: Path, sources: Sequence[str]) -> Library:
    by_sequence: dict[bytes, list[tuple[int, str, int]]] = {}
    label_starts: dict[bytes, int] = {}
    labels_size = 0
    for chain in chains:
        labels = _labels(chain).tobytes()
        if labels not in label_starts:
            label_starts[labels] = labels_size
            labels_size += len(labels)
        day = chain.released.toordinal() if chain.released else UNDATED
        key = encode_residues(chain.sequence).tobytes()
        by_sequence.setdefault(key, []).append((day, chain.id, label_starts[labels]))
    if not by_sequence:
        raise InputError("No source holds a labelled protein chain, so nothing was written.")
    # A chain given twice counts once.
    groups = sorted((sorted(set(group)), key) for key, group in by_sequence.items())
    gap = bytes([DUMMY] * PADDING)
    text = np.frombuffer(gap.join([b"", *(key for _, key in groups), b""]), np.uint8)
    if len(text) > _MOST_RESIDUES:
        raise InputError("A library holds up to 4 billion residues. Build several and name each.")
    rows = [(*row, len(key)) for group, key in groups for row in group]
    days, ids, offsets, lengths = zip(*rows, strict=True)
    all_labels = np.frombuffer(b"".join(label_starts), np.uint8)
    names = [name.encode() for name in ids]
    starts = np.cumsum([PADDING, *(len(key) + PADDING for _, key in groups)])
    first_copy, copies, shared = group_copies(text, starts, PADDING)
    seed_starts, seed_positions = index_seeds(text, shared)
    arrays = {
        "text": text,
        "starts": starts,
        "first_chain": np.cumsum([0, *(len(group) for group, _ in groups)]),
        "labels": all_labels,
        "label_starts": np.array(offsets, np.int64),
        "released": np.array(days, np.int32),
        "entries": np.array([_entry_hash(name) for name in ids], np.uint64),
        "ids": np.frombuffer(b"".join(names), np.uint8),
        "id_starts": np.cumsum([0, *map(len, names)]),
        "first_copy": first_copy,
        "copies": copies,
        "seed_starts": seed_starts,
        "seed_positions": seed_positions,
        **_yearly_counts(all_labels, days, offsets, lengths),
    }
    store(path, _KIND, VERSION, {"sources": list(sources)}, arrays)
    return Library(path)


def _labels(chain: Chain) -> Codes:
    labels = encode(chain.states, SS8 + "01" + UNLABELLED)
    if chain.resolved:
        labels[as_bytes(chain.resolved) == ord("0")] = UNRESOLVED
    else:
        labels[labels == COIL] = COIL_OR_UNRESOLVED
    return labels


def _yearly_counts(
    labels: Codes, days: Sequence[int], offsets: Sequence[int], lengths: Sequence[int]
) -> dict[str, NDArray[Any]]:
    states = np.array([*range(len(SS8)), COIL, COIL, NO_LABEL], np.uint8)[labels]
    by_year: dict[int, list[Codes]] = {}
    for day, offset, length in zip(days, offsets, lengths, strict=True):
        by_year.setdefault(date.fromordinal(day).year, []).append(states[offset : offset + length])
    counts = np.zeros((len(by_year), *COUNTS_SHAPE), np.int64)
    for row, chains in zip(counts, by_year.values(), strict=True):
        for start in range(0, len(chains), 10_000):  # in parts, to bound memory
            row += count_structure(chains[start : start + 10_000])
    return {"years": np.array(list(by_year), np.int32), "counts": counts}


def _entry_hash(chain_id: str) -> np.uint64:
    return np.uint64(xxh3_64_intdigest(entry_of(chain_id).encode()))
