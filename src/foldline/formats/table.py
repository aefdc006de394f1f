"""Chain tables: a header row and one chain a row, separated by tabs, commas or semicolons."""

import csv
import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import Path

from xopen import xopen

from foldline.errors import InputError, located
from foldline.protein import Chain

csv.field_size_limit(2**24)


def table_delimiter(lines: Iterable[str], *columns: str) -> str | None:
    """The delimiter of the first line that has these columns, if any has."""
    for line in lines:
        for delimiter in "" if line.startswith(">") else "\t,;|":
            if set(columns) <= set(_names(line, delimiter)):
                return delimiter
    return None


def read_rows(lines: Iterable[str], *columns: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header that has these columns, with its line number."""
    lines = iter(lines)
    for above, line in enumerate(lines, 1):  # noqa: B007
        if delimiter := table_delimiter([line], *columns):
            break
    else:
        raise InputError(f"no header row has the columns {', '.join(columns)}. Add one.")
    names = _names(line, delimiter)
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"there are two columns {repeated[0]!r}. Remove one.")
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    try:
        for cells in reader:
            if not any(map(str.strip, cells)) or cells[0].startswith("#"):
                continue
            if any(map(str.strip, cells[len(names) :])):
                raise csv.Error("more cells than the header has")
            if [cell.strip().lower() for cell in cells[:2]] != names[:2]:  # joined tables
                cells += [""] * (len(names) - len(cells))
                yield above + reader.line_num, dict(zip(names, cells, strict=False))
    except csv.Error as error:
        place = above + reader.line_num
        raise InputError(f"line {place}: {error}. Check its separators and quotes.") from None


def read_chain_table(lines: Iterable[str]) -> Iterator[Chain]:
    for number, row in read_rows(lines, "id", "sequence"):
        if "dssp8" not in row and "dssp3" not in row:
            raise InputError("the table has no states. Add a column `dssp8` or `dssp3`.")
        name = row["id"].strip()
        with located(f"line {number} ({name})"):
            eight_states = bool(row.get("dssp8")) or "dssp3" not in row
            states = row["dssp8" if eight_states else "dssp3"]
            # A space is coil, unless it is padding around the cell.
            if len(states) > len(row["sequence"].strip()):
                states = states.strip()
            resolved, released = (_given(row.get(key, "")) for key in ("resolved", "released"))
            day = parse_date(released) if released else None
            yield Chain(name, row["sequence"], states, resolved, day, eight_states)


def parse_date(text: str) -> date:
    """A date with the year first. Day-first and month-first cannot be told apart."""
    match = re.fullmatch(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]\d.*)?", text.strip())
    try:
        if match:
            return date(int(match[1]), int(match[2]), int(match[3]))
    except ValueError:
        pass
    raise InputError(f"{text!r} is not a clear date. Write it as YYYY-MM-DD.")


def _given(cell: str) -> str:
    cell = cell.strip().lstrip("'")
    return "" if cell.lower() in ("na", "n/a", "nan", "null", "none") else cell


def _names(line: str, delimiter: str) -> list[str]:
    return [name.strip(' "#').lower() for name in line.split(delimiter)]


def write_chain_table(chains: Iterable[Chain], path: Path) -> None:
    with xopen(path, "w", threads=0) as file:
        file.write("id\tsequence\tdssp8\tresolved\treleased\n")
        for chain in chains:
            cells = (chain.id, chain.sequence, chain.states, chain.resolved, chain.released or "")
            print(*cells, sep="\t", file=file)
