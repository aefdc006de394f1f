"""Run a command's sections, and write their tables and figures into a page of the docs."""

import argparse
import re
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).parent.parent
DATA = ROOT.parent / "shared" / "data"
CACHE = ROOT / "experiments" / "cache"


def run_sections(page, sections):
    """A section yields (name, header, rows) for each table that stands on the page."""
    parser = argparse.ArgumentParser(description=f"Regenerate docs/{page}.")
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(sections)}")
    CACHE.mkdir(exist_ok=True)
    for section in parser.parse_args().sections or sections:
        for name, header, rows in sections[section]():
            lines = [header, ["---"] * len(header), *rows]
            table = "".join(f"| {' | '.join(map(_cell, line))} |\n" for line in lines)
            print(f"{name}\n{table}", flush=True)
            path, opening = ROOT / "docs" / page, f"<!-- {name} -->\n"
            before, after = path.read_text().split(opening)
            path.write_text(before + opening + table + re.sub(r"\A(\|.*\n)*", "", after))


def _cell(value):
    if isinstance(value, tuple):
        return "/".join(map(_cell, value))
    return "-" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)


@contextmanager
def plot(name, columns=1, width=4.6):
    figure = Figure((width * columns, 3.6), layout="constrained")
    yield figure.subplots(1, columns)
    figure.savefig(ROOT / "docs" / "images" / f"{name}.png", dpi=110)
