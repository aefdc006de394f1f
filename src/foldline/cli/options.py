"""The options of a ``Predictor``, shared by the commands that predict."""

from collections.abc import Callable
from typing import Any

import click

from foldline import choices

THREADS = click.option(
    "--threads", type=click.IntRange(1, 1024), metavar="N", help="Default: all usable cores."
)
PSSM = click.option(
    "--pssm", metavar="FILE|FOLDER", help="Profiles for dnss; a folder holds ID.pssm."
)
BLAST_DB = click.option("--blast-db", metavar="DB", help="Make profiles for dnss with PSI-BLAST.")
CHECKPOINT = click.option(
    "--checkpoint", metavar="FOLDER", help="Take ESM-2's model.safetensors from here, not the hub."
)

_PREDICTOR = (
    click.option("--method", type=click.Choice(choices.METHODS, False), help="Default: fused."),
    click.option(
        "--model",
        type=click.Choice(choices.MODELS, False),
        help="ESM-2 8M, 35M, 150M or 650M. Default: large.",
    ),
    click.option(
        "--library",
        multiple=True,
        metavar="PATH|pdb|none",
        help="Repeat to combine. Default: pdb if fetched, else the starter library.",
    ),
    click.option("--before", metavar="YYYY-MM-DD", help="Use only templates released earlier."),
    click.option(
        "--undated",
        type=click.Choice(choices.UNDATED),
        help="What a date cut-off does with undated chains.",
    ),
    click.option(
        "--alternate",
        metavar="esm|dnss|FILE",
        help="The hybrid's other method, or another tool's predictions.",
    ),
    click.option(
        "--threshold",
        type=float,
        help="The estimated Q3 at which the hybrid takes templates. Default: 80.",
    ),
    PSSM,
    BLAST_DB,
    click.option(
        "--weights",
        multiple=True,
        metavar="FILE",
        help="A model from `foldline train`, in place of the shipped one.",
    ),
    CHECKPOINT,
    THREADS,
    click.option(
        "--device", type=click.Choice(choices.DEVICES), help="Default: a GPU if one is usable."
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)


def predictor_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_PREDICTOR):
        function = option(function)
    return function


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Without the options that were left out, so that the API's defaults apply."""
    return {name: value for name, value in options.items() if value not in (None, ())}
