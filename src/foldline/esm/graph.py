"""Build an int8 ONNX graph of ESM-2 straight from its safetensors file, without torch."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from foldline.esm.sizes import CONTEXT, HEADS, Size
from foldline.states import Floats

# ESM-2 was trained with 12% of tokens zeroed, and scales embeddings to match at inference.
TOKEN_DROPOUT_SCALE = 0.88
# Per layer, the inputs of these three products have their channels evened out.
BALANCED_INPUTS = ("attention_in", "attention_out", "feed_forward_in")
# ONNX Runtime maps external tensors into memory when they start on a page.
_PAGE = 1 << 16


def write_graph(
    checkpoint: Path, size: Size, path: Path, *, weight_bits: int, channels: Floats | None
) -> None:
    """Write the graph to ``path`` and its matrices beside it, one layer at a time.

    A few channels of each activation are far larger than the rest, and would use up the
    8-bit range. ``channels`` (layers, 3, 2, width) holds each channel's centre and reach,
    which are folded into the neighbouring weights at no cost in time. Without it, the graph
    also returns the activations from which to measure them.
    """
    with path.with_suffix(".weights").open("wb") as matrices:
        builder = _Builder(checkpoint, size, matrices, weight_bits, channels)
        onnx.save(builder.model(), path)


class _Builder:
    def __init__(
        self, checkpoint: Path, size: Size, matrices: BinaryIO, bits: int, channels: Floats | None
    ) -> None:
        self.checkpoint = checkpoint
        self.size = size
        self.matrices = matrices
        self.largest_weight = 2 ** (bits - 1) - 1
        self.channels = channels
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.taps: list[str] = []
        angles = np.outer(np.arange(CONTEXT + 2), self._frequencies()).astype(np.float32)
        self.rotation = [
            self._constant(array)
            for array in (np.zeros(1, np.int64), np.cos(angles), np.sin(angles))
        ]

    def model(self) -> onnx.ModelProto:
        embeddings = self._read("embeddings.word_embeddings.weight") * TOKEN_DROPOUT_SCALE
        stream = self._node("Gather", self._constant(embeddings), "tokens")
        for layer in range(self.size.layers):
            stream = self._node("Add", stream, self._attention(stream, layer))
            stream = self._node("Add", stream, self._feed_forward(stream, layer))
        features = self._normalise(stream, *self._affine("encoder.emb_layer_norm_after"))
        outputs = [features, *self.taps] if self.channels is None else [features]
        graph = helper.make_graph(
            self.nodes,
            "esm2",
            [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, "length"])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _attention(self, stream: str, layer: int) -> str:
        prefix = f"encoder.layer.{layer}.attention"
        query, key, value = (self._affine(f"{prefix}.self.{n}") for n in ("query", "key", "value"))
        output = self._affine(f"{prefix}.output.dense")
        # Attention averages the values, so scaling and shifting them does the same to its result.
        value, output = self._balance(value, output, layer, "attention_out")
        joined = tuple(np.concatenate(parts) for parts in zip(query, key, value, strict=True))
        norm, joined = self._balance(
            self._affine(f"{prefix}.LayerNorm"), joined, layer, "attention_in"
        )
        normalised = self._normalise(stream, *norm)
        projected = self._product(normalised, *joined)
        parts = [f"{projected}.{name}" for name in "qkv"]
        self.nodes.append(helper.make_node("Split", [projected], parts, axis=-1))
        rotated = [
            self._fused("RotaryEmbedding", part, *self.rotation, num_heads=HEADS)
            for part in parts[:2]
        ]
        attended = self._fused("MultiHeadAttention", *rotated, parts[2], num_heads=HEADS)
        self.taps += [normalised, attended]
        return self._product(attended, *output)

    def _feed_forward(self, stream: str, layer: int) -> str:
        prefix = f"encoder.layer.{layer}"
        norm, widen = self._balance(
            self._affine(f"{prefix}.LayerNorm"),
            self._affine(f"{prefix}.intermediate.dense"),
            layer,
            "feed_forward_in",
        )
        normalised = self._normalise(stream, *norm)
        self.taps.append(normalised)
        hidden = self._fused("Gelu", self._product(normalised, *widen))
        return self._product(hidden, *self._affine(f"{prefix}.output.dense"))

    def _balance(
        self, before: tuple[Floats, ...], after: tuple[Floats, ...], layer: int, site: str
    ) -> tuple[tuple[Floats, ...], tuple[Floats, ...]]:
        """Centre and rescale the channels between two affine steps; their product is unchanged."""
        if self.channels is None:
            return before, after
        centre, reach = self.channels[layer, BALANCED_INPUTS.index(site)]
        # The square root shares the unevenness equally between activations and weights.
        scale = np.sqrt(np.maximum(reach, 1e-3) / np.linalg.norm(after[0], axis=0).clip(1e-6))
        return (
            ((before[0].T / scale).T, (before[1] - centre) / scale),
            (after[0] * scale, after[1] + after[0] @ centre),
        )

    def _product(self, activations: str, weight: Floats, bias: Floats) -> str:
        scale = np.abs(weight).max(axis=1).clip(1e-12) / self.largest_weight
        matrix = self._matrix(np.rint(weight / scale[:, None]).astype(np.int8).T)
        inputs = (activations, matrix, self._constant(scale), "", self._constant(bias))
        return self._fused("DynamicQuantizeMatMul", *inputs)

    def _normalise(self, stream: str, weight: Floats, bias: Floats) -> str:
        return self._node(
            "LayerNormalization", stream, self._constant(weight), self._constant(bias), epsilon=1e-5
        )

    def _frequencies(self) -> Floats:
        return self._read("encoder.layer.0.attention.self.rotary_embeddings.inv_freq")

    def _affine(self, name: str) -> tuple[Floats, ...]:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read(self, name: str) -> Floats:
        # Opened for each tensor, so that the pages already read leave our memory.
        with safe_open(self.checkpoint, "np") as tensors:
            return np.array(tensors.get_tensor(f"esm.{name}"), np.float32)

    def _fused(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self._node(operator, *inputs, domain="com.microsoft", **attributes)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def _matrix(self, matrix: NDArray[np.int8]) -> str:
        offset = self.matrices.seek(-self.matrices.tell() % _PAGE, 1)
        self.matrices.write(matrix.tobytes())
        tensor = TensorProto(
            name=f"matrix{len(self.constants)}",
            dims=matrix.shape,
            data_type=TensorProto.INT8,
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": Path(self.matrices.name).name, "offset": offset, "length": matrix.size}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.constants.append(tensor)
        return tensor.name
