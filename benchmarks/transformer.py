"""Print the residues a second of ESM-2 650M in transformers, warm: `DTYPE COUNT`."""

import sys

import torch
from transformers import AutoConfig, EsmModel

from benchmarks.loads import crystallised
from benchmarks.timing import cores, seconds
from foldline.encoders.esm.source import fetch_checkpoint
from foldline.encoders.esm.tokens import Pack
from foldline.encoders.table import ESM2

torch.set_num_threads(cores())
sequences = crystallised()[: int(sys.argv[2])]
model = EsmModel.from_pretrained(
    fetch_checkpoint(ESM2["large"]).path.parent,
    config=AutoConfig.from_pretrained(ESM2["large"].repository),
    add_pooling_layer=False,
    dtype=getattr(torch, sys.argv[1]),
)


@torch.inference_mode()
def forward(some):
    for sequence in some:
        model(torch.from_numpy(Pack.of([sequence]).tokens)[None])


forward(sequences[-1:])
print(sum(map(len, sequences)) / seconds(forward, sequences))
