"""Convert a checkpoint to 8-bit matrices."""

import math
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from foldline.core.states import Floats
from foldline.encoders.esm.checkpoint import Affine, Checkpoint, Layer
from foldline.encoders.esm.products import MATRICES, PRODUCTS, Variant

# All but the matrices, by "layer.step". A norm has the rows (weight, bias). A product has a column
# for each output: its weights' step, their sum in steps, and its bias.
VECTORS = "vectors.safetensors"


def convert(checkpoint: Checkpoint, folder: Path, variant: Variant, channels: Floats) -> None:
    """Work one layer at a time. ``channels`` is as ``train.channels`` measures it."""
    vectors = {
        "embeddings": checkpoint.embeddings(),
        "angles": checkpoint.angles(),
        "last_norm": np.stack(checkpoint.last_norm()),
    }
    with (folder / MATRICES).open("wb") as matrices:
        for index in range(checkpoint.size.layers):
            layer = _prepared(
                checkpoint.layer(index), channels[index], checkpoint.size.attention_width
            )
            for name, (weight, bias) in layer._asdict().items():
                terms = [weight, bias]
                if name in PRODUCTS:
                    scale = variant.steps(weight).clip(1e-14)
                    matrix = np.rint(weight / scale[:, None]).astype(np.int8).T
                    variant.products.write(f"{index}.{name}", matrix, matrices)
                    terms = [scale, matrix.sum(axis=0), bias]
                vectors[f"{index}.{name}"] = np.array(terms, np.float32)
    (folder / VECTORS).write_bytes(save(vectors))  # save_file would hide it from other users


def _prepared(layer: Layer, channels: Floats, head_width: int) -> Layer:
    """The same layer with balanced channels, and with attention's scores in bits."""
    weight, bias = layer.attention_in
    queries, values = slice(len(bias) // 3), slice(2 * len(bias) // 3, None)
    for array in (weight, bias):
        array[queries] *= math.log2(math.e) / math.sqrt(head_width)
    # Attention averages the values, so scaling and shifting them does the same to its result.
    (weight[values], bias[values]), attention_out = _balance(
        Affine(weight[values], bias[values]), layer.attention_out, *channels[1]
    )
    return Layer(
        *_balance(layer.attention_norm, Affine(weight, bias), *channels[0]),
        attention_out,
        *_balance(layer.feed_forward_norm, layer.feed_forward_in, *channels[2]),
        layer.feed_forward_out,
    )


def _balance(before: Affine, after: Affine, centre: Floats, reach: Floats) -> tuple[Affine, Affine]:
    """Centre and rescale the channels between two steps, whose joint effect is unchanged.

    A few channels are far larger than the rest, and would use up the 8-bit range.
    """
    # The square root shares the unevenness equally between activations and weights.
    scale = np.sqrt(np.maximum(reach, 1e-3) / np.linalg.norm(after.weight, axis=0).clip(1e-6))
    return (
        Affine((before.weight.T / scale).T, (before.bias - centre) / scale),
        Affine(after.weight * scale, after.bias + after.weight @ centre),
    )
