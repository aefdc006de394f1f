"""Tables and records. Each function renders one protein; docs/outputs.md shows the layouts."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from foldline.core.prediction import Prediction
from foldline.core.provenance import provenance_column, provenance_line
from foldline.core.tracks import TRACKS
from foldline.io.write.cells import cells


def tsv_header() -> str:
    columns = (column for track in TRACKS.values() for column in track.columns)
    last = ("region", "numbering", "provenance")
    return "\t".join(["id", "position", "residue", *columns, *last]) + "\n"


def tsv(p: Prediction) -> str:
    return "\n".join(tsv_rows(p)) + "\n"


def tsv_rows(p: Prediction) -> list[str]:
    name, length = spreadsheet_text(p.id, "\t"), len(p.sequence)
    blocks = [(track, getattr(p, track.name)) for track in TRACKS.values()]
    rows = zip(
        _positions(p),
        p.sequence,
        cells(blocks, length, "\t"),
        p.region_kinds() or [""] * length,
        p.numbering or [""] * length,
        provenance_column(p.provenance, length),
        strict=False,
    )
    return [f"{name}\t{n}\t{a}{rest}\t{kind}\t{own}\t{by}" for n, a, rest, kind, own, by in rows]


def netsurfp_header() -> str:
    return (
        "id, seq, n, rsa, asa, q3, p[q3_H], p[q3_E], p[q3_C], q8, p[q8_G], p[q8_H], p[q8_I], "
        "p[q8_B], p[q8_E], p[q8_S], p[q8_T], p[q8_C], phi, psi, disorder\n"
    )


def netsurfp(p: Prediction) -> str:
    name = spreadsheet_text(p.id, ",")
    values = p.values() | {"p8": None if p.p8 is None else p.p8[:, [1, 0, 2, 4, 3, 6, 5, 7]]}
    order = ("rsa", "asa", "ss3", "p3", "ss8", "p8", "phi", "psi", "disorder")
    blocks = [(TRACKS[key], values[key]) for key in order]
    rows = zip(_positions(p), p.sequence, cells(blocks, len(p.sequence), ","), strict=False)
    return "".join([f"{name},{a},{n}{rest}\n" for n, a, rest in rows])


def fasta(p: Prediction) -> str:
    name = one_line(p.id)
    records = [
        (one_line(p.id, p.description), p.sequence),
        (one_line(f"{name}:ss3", provenance_line(p.provenance)), p.ss3),
        (f"{name}:ss8", p.ss8),
    ]
    return "".join(f">{header}\n{letters}\n" for header, letters in records if letters)


def jsonl(p: Prediction) -> str:
    row: dict[str, Any] = {"id": p.id, "description": p.description, "sequence": p.sequence}
    row |= {"method": p.method, **p.values()}
    row |= {key: getattr(p.protein, key) for key in ("numbering", "chain", "observed", "offset")}
    for name in TRACKS:
        if isinstance(row[name], np.ndarray):
            row[name] = np.ascontiguousarray(row[name])
    return orjson.dumps(row, option=orjson.OPT_SERIALIZE_NUMPY).decode() + "\n"


def spreadsheet_text(text: str, delimiter: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    text = f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    special = {delimiter, *'";\r\n'}
    return '"{}"'.format(text.replace('"', '""')) if special & set(text) else text


def one_line(*parts: str) -> str:
    """For a header, which a line break in a name would end."""
    return " ".join(" ".join(parts).strip().splitlines())


def _positions(p: Prediction) -> Iterator[int]:
    return itertools.count(p.protein.offset + 1)
