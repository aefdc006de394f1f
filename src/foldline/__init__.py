"""Protein secondary structure from sequence, with a confidence you can trust."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from foldline.batch.run import predict_files as predict_files
    from foldline.batch.run import write as write
    from foldline.decode import Objective as Objective
    from foldline.errors import FoldlineError as FoldlineError
    from foldline.errors import InputError as InputError
    from foldline.esm.converted import fetch_model as fetch_model
    from foldline.formats.inputs import read as read
    from foldline.formats.inputs import read_chains as read_chains
    from foldline.prediction import Prediction as Prediction
    from foldline.predictor import Predictor as Predictor
    from foldline.predictor import predict as predict
    from foldline.protein import Protein as Protein
    from foldline.scoring.measures import q3 as q3
    from foldline.scoring.measures import q8 as q8
    from foldline.scoring.measures import sov99 as sov99
    from foldline.scoring.measures import sov_refine as sov_refine
    from foldline.scoring.protocol import evaluate as evaluate
    from foldline.templates.library import Library as Library
    from foldline.templates.pdb import fetch_library as fetch_library
    from foldline.templates.pdb import update_library as update_library
    from foldline.templates.sources import build_library as build_library
    from foldline.templates.vote import WordOptions as WordOptions

__version__ = "0.2.0"

# Imported on first use, so that `foldline --help` does not wait for NumPy and Numba.
_MODULES = {
    "batch.run": ("predict_files", "write"),
    "decode": ("Objective",),
    "errors": ("FoldlineError", "InputError"),
    "esm.converted": ("fetch_model",),
    "formats.inputs": ("read", "read_chains"),
    "prediction": ("Prediction",),
    "predictor": ("Predictor", "predict"),
    "protein": ("Protein",),
    "scoring.measures": ("q3", "q8", "sov99", "sov_refine"),
    "scoring.protocol": ("evaluate",),
    "templates.library": ("Library",),
    "templates.pdb": ("fetch_library", "update_library"),
    "templates.sources": ("build_library",),
    "templates.vote": ("WordOptions",),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'foldline' has no attribute {name!r}")
    return getattr(import_module(f"foldline.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
