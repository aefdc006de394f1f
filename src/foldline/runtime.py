"""ONNX Runtime sessions, set up the same way for every network."""

from pathlib import Path
from typing import TypeAlias

import onnxruntime

Session: TypeAlias = onnxruntime.InferenceSession


def open_session(model: Path | bytes, threads: int = 1) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # failures reach us as exceptions
    # A plan made for one sequence length is of no use for the next.
    options.enable_mem_pattern = False
    # The fused form of Add and LayerNormalization is ten times slower than the pair.
    return Session(
        model,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],
    )
