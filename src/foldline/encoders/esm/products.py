"""Two ways to multiply rows of bytes by a converted model's matrices. Both are exact."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from foldline.core.states import Codes, Floats
from foldline.encoders.esm import panels
from foldline.encoders.table import Esm2
from foldline.numeric.dots import VNNI
from foldline.numeric.processor import X86, has_feature
from foldline.numeric.runtime import open_session

MATRICES = "matrices"
# A layer's products in order, with their inputs and outputs in units of the model's width.
PRODUCTS = {
    "attention_in": (1, 3),
    "attention_out": (1, 1),
    "feed_forward_in": (1, 4),
    "feed_forward_out": (4, 1),
}
# ONNX Runtime maps external tensors into memory when they start on a page.
_PAGE = 1 << 16


def product_names(size: Esm2) -> list[str]:
    return [f"{layer}.{name}" for layer in range(size.layers) for name in PRODUCTS]


class PanelProducts:
    """Our own kernel for x86: faster than ONNX Runtime's, and with nothing to load."""

    @staticmethod
    def load(folder: Path, size: Esm2) -> NDArray[np.int8]:
        return np.asarray(np.memmap(folder / MATRICES, np.int8, "r"))

    @staticmethod
    def write(name: str, matrix: NDArray[np.int8], matrices: BinaryIO) -> None:
        matrices.write(panels.in_strips(matrix).tobytes())


class RuntimeProducts:
    """ONNX Runtime's kernels, for Arm and for Intel's AMX. Each matrix has a graph of its own."""

    @staticmethod
    def load(folder: Path, size: Esm2) -> Callable[[int, Codes, Floats], None]:
        sessions = [open_session(folder / f"{n}.onnx", arena=False) for n in product_names(size)]

        def multiply(index: int, codes: Codes, out: Floats) -> None:
            """``out`` receives the bits of integers."""
            binding = sessions[index].io_binding()
            binding.bind_cpu_input("codes", codes)
            binding.bind_output("sums", "cpu", 0, np.int32, out.shape, out.ctypes.data)
            sessions[index].run_with_iobinding(binding)

        return multiply

    @staticmethod
    def write(name: str, matrix: NDArray[np.int8], matrices: BinaryIO) -> None:
        from onnx import TensorProto, helper, save

        offset = matrices.seek(-matrices.tell() % _PAGE, 1)
        matrices.write(matrix.tobytes())
        tensor = TensorProto(
            name="matrix",
            dims=matrix.shape,
            data_type=TensorProto.INT8,
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in {"location": MATRICES, "offset": offset, "length": matrix.size}.items():
            tensor.external_data.add(key=key, value=str(value))
        graph = helper.make_graph(
            [helper.make_node("MatMulInteger", ["codes", "matrix"], ["sums"])],
            name,
            [helper.make_tensor_value_info("codes", TensorProto.UINT8, ["rows", len(matrix)])],
            [helper.make_tensor_value_info("sums", TensorProto.INT32, ["rows", matrix.shape[1]])],
            [tensor],
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        save(model, Path(matrices.name).with_name(f"{name}.onnx"))


def _byte_steps(weight: Floats) -> Floats:
    return np.asarray(np.abs(weight).max(axis=1) / 127)


def _short_steps(weight: Floats) -> Floats:
    """Steps so coarse that no sum of merged pairs can leave 16 bits, whatever the inputs."""
    merged = panels.merged_pairs(weight)
    largest = np.maximum(merged.clip(min=0).sum(axis=2), -merged.clip(max=0).sum(axis=2))
    # Rounding may add half a step to each weight.
    return np.asarray(largest.max(axis=1) / (2**15 // 255 - merged.shape[2] / 2))


@dataclass(frozen=True)
class Variant:
    name: str
    arithmetic: str  # variants with the same one give the same bits
    steps: Callable[[Floats], Floats]  # for each row of a matrix (outputs, inputs)
    products: type[PanelProducts | RuntimeProducts]


VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("vnni", "8-bit", _byte_steps, PanelProducts),
        Variant("8bit", "8-bit", _byte_steps, RuntimeProducts),
        Variant("7bit", "7-bit", _short_steps, PanelProducts),
    )
}


@functools.cache
def best_variant() -> Variant:
    if has_feature("amx-int8") or not X86:
        return VARIANTS["8bit"]
    return VARIANTS["vnni" if VNNI else "7bit"]
