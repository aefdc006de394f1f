"""Each output format as a head, one piece a protein, and a tail."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from foldline.errors import InputError
from foldline.formats import writers
from foldline.formats.text import plain_name
from foldline.prediction import Prediction
from foldline.report import figure, page, terminal


@dataclass(frozen=True)
class Layout:
    name: str
    suffixes: tuple[str, ...]
    render: Callable[[Prediction], str | bytes]
    head: Callable[[], str] = str
    tail: Callable[[], str] = str
    single: bool = False  # a file holds one protein

    def piece(self, prediction: Prediction) -> bytes:
        rendered = self.render(prediction)
        return rendered.encode() if isinstance(rendered, str) else rendered


LAYOUTS = {
    layout.name: layout
    for layout in (
        Layout("tsv", (".tsv", ".tab", ".txt", ".out"), writers.tsv, lambda: writers.TSV_HEADER),
        Layout("fasta", (".fasta", ".fa", ".fas", ".faa"), writers.fasta),
        Layout("jsonl", (".jsonl", ".json", ".ndjson"), writers.jsonl),
        Layout("ss2", (".ss2",), writers.ss2, single=True),
        Layout("horiz", (".horiz",), writers.horiz, single=True),
        Layout("a3m", (".a3m",), writers.a3m, single=True),
        Layout("netsurfp", (".csv",), writers.netsurfp, lambda: writers.NETSURFP_HEADER),
        Layout("jalview", (".jva", ".jalview"), writers.jalview, lambda: writers.JALVIEW_HEADER),
        Layout("gff3", (".gff3", ".gff"), writers.gff3, lambda: writers.GFF3_HEADER),
        Layout("html", (".html", ".htm"), page.section, page.head, page.tail),
        Layout("svg", (".svg",), figure.svg, single=True),
        Layout("png", (".png",), figure.png, single=True),
    )
}
TERMINAL = Layout("terminal", (), terminal.view)


def choose_layout(name: str | None, file: Path | None) -> Layout:
    """The named format, or else the one that the file's extension stands for, or else tsv."""
    suffix = plain_name(file).suffix.lower() if file else ""
    for layout in LAYOUTS.values():
        if name == layout.name or (name is None and (suffix or ".tsv") in layout.suffixes):
            return layout
    raise InputError(f"{name or suffix!r} names no format. Give --format: {', '.join(LAYOUTS)}.")
