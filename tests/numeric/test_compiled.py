import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import UBIQUITIN

import foldline

OUTER = """
from foldline.numeric import (
    inner,
)
from foldline.numeric.compiled import kernel

@kernel
def twice():
    return 2 * inner.number()
"""
INNER = "from foldline.numeric.compiled import kernel\nnumber = kernel(lambda: {})"
NOTICES = "import logging; logging.basicConfig(level='INFO');"


@pytest.fixture
def python(tmp_path):
    """Runs a script on a copy of the package that has two more modules of kernels."""
    ignore = shutil.ignore_patterns("data", "__pycache__")
    copy = shutil.copytree(Path(foldline.__file__).parent, tmp_path / "foldline", ignore=ignore)
    (copy / "numeric/outer.py").write_text(OUTER)

    def run(script="from foldline.numeric.outer import twice; print(twice())", inner=1, **more):
        (copy / "numeric/inner.py").write_text(INNER.format(inner))
        own = {"FOLDLINE_CACHE": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": "", **more}
        command = [sys.executable, "-B", "-c", NOTICES + script]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | own, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), "Compiling" in done.stderr

    return run


def test_a_change_in_an_imported_file_compiles_again(python, tmp_path):
    assert [python(), python(), python(inner=4)] == [("2", True), ("2", False), ("8", True)]
    assert {path.relative_to(tmp_path).parts[0] for path in tmp_path.rglob("*.nbi")} == {"cache"}


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache as on Linux")
def test_with_an_unwritable_cache_the_users_own_serves(python, tmp_path):
    places = {"FOLDLINE_CACHE": "/dev/null/shared", "XDG_CACHE_HOME": str(tmp_path / "own")}
    assert [python(**places), python(**places)] == [("2", True), ("2", False)]
    assert list(tmp_path.glob("own/foldline/**/*.nbi"))


def test_the_programs_own_numba_code_is_left_alone(python):
    script = (
        "import foldline.numeric.outer, numba;"
        "print(numba.njit(lambda: 5)(), repr(numba.config.CACHE_DIR))"
    )
    assert python(script) == ("5 ''", False)


def test_a_prediction_from_cached_kernels_does_not_import_the_slow_parts_of_numba(library):
    script = (
        "import sys, foldline;"
        f"assert foldline.predict({UBIQUITIN!r}, model='tiny', library=sys.argv[1]).templates;"
        "print('numba.np.arraymath' in sys.modules)"
    )
    for _ in ("compiles", "loads"):
        done = subprocess.run([sys.executable, "-c", script, library.path], capture_output=True)
    assert done.stdout.strip() == b"False"
