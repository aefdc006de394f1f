"""From the user's ``library`` option to open libraries."""

import logging
import os
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from foldline.errors import InputError, StoredFileError
from foldline.files import PACKAGE_DATA, cache_folder
from foldline.templates.library import UNDATED, Library

STARTER = PACKAGE_DATA / "starter.fllib"
Name = str | os.PathLike[str]

log = logging.getLogger(__name__)


def pdb_path() -> Path:
    return cache_folder() / "libraries" / "pdb.fllib"


def library_paths(names: Name | Sequence[Name] | None) -> list[Path]:
    """Paths, pdb, starter or none. The default is pdb if it is there, else starter."""
    given = [names] if isinstance(names, str | os.PathLike) else list(names or ())
    if not given:
        return [pdb_path() if pdb_path().exists() else STARTER]
    if "pdb" in given and not pdb_path().exists():
        raise StoredFileError("The `pdb` library is not here yet. Run `foldline library fetch`.")
    known: dict[Name, Path] = {"pdb": pdb_path(), "starter": STARTER}
    paths = (known.get(name, Path(name)).absolute() for name in given if name != "none")
    return list(dict.fromkeys(paths))


def check_dates(libraries: Sequence[Library], before: date | None, undated: str | None) -> None:
    """Say what a cut-off does to chains that have no date."""
    for library in libraries if before else ():
        count = int((library.released == UNDATED).sum())
        if count == len(library.released) and undated is None:
            raise InputError(
                f"No chain in {library.path} has a release date to compare with {before}. Add "
                "dates (`foldline library update` for pdb), or choose --undated include|exclude."
            )
        if count:
            fate = "used, though they may be later" if undated == "include" else "left out"
            log.warning("%d undated chains of %s are %s.", count, library.path, fate)
