"""The head and the fusion network. Both map (batch, length, inputs) to nine logits a residue:
the eight states of a resolved residue, and disorder."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from foldline.protein import Chain
from foldline.states import REDUCED, SS8, as_bytes, encode, reduce_probabilities
from foldline.train.loop import IGNORED

LOGITS = len(SS8) + 1


class Convolution(nn.Module):
    """A residual block over five residues."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolve = nn.Conv1d(width, width, 5, padding=2 * dilation, dilation=dilation)
        self.drop = nn.Dropout1d(dropout)

    def forward(self, stream: Tensor, present: Tensor) -> Tensor:
        change = self.convolve((self.norm(stream) * present).transpose(1, 2))
        return stream + torch.transpose(self.drop(functional.gelu(change)), 1, 2)


class Head(nn.Module):
    def __init__(self, features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.drop = nn.Dropout1d(dropout)
        self.project = nn.Sequential(nn.Linear(features, width), nn.LayerNorm(width), nn.GELU())
        self.blocks = nn.ModuleList(Convolution(width, dilation, dropout) for dilation in (1, 2))
        self.norm = nn.LayerNorm(width)
        self.recur = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.finish = nn.Sequential(
            nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, LOGITS)
        )

    def forward(self, features: Tensor) -> Tensor:
        present = (features[..., :4] != 0).any(-1, keepdim=True)
        stream = self.project(self.drop(features.transpose(1, 2)).transpose(1, 2))
        for block in self.blocks:
            stream = block(stream, present)
        stream = self.norm(stream) * present
        logits: Tensor = self.finish(torch.cat([stream, self.recur(stream)[0]], -1))
        return logits


class Fusion(nn.Module):
    """Corrects the head's logits, which are the first inputs, where the last input is not zero."""

    def __init__(self, features: int, width: int = 64) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.Linear(features + LOGITS, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.blocks = nn.ModuleList(Convolution(width, dilation, 0.05) for dilation in (1, 2))
        self.finish = nn.Sequential(
            nn.Linear(width, width), nn.GELU(), nn.Linear(width, LOGITS + 1)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        logits, gate = inputs[..., :LOGITS], inputs[..., -1:]
        shares = torch.cat([logits[..., :-1].softmax(-1), logits[..., -1:].sigmoid()], -1)
        stream = self.project(torch.cat([shares, logits / 5, inputs[..., LOGITS:]], -1))
        for block in self.blocks:
            stream = block(stream, (logits != 0).any(-1, keepdim=True))
        change: Tensor = self.finish(stream)
        # The last output scales the head's own opinion down or up.
        return logits + gate * (change[..., :-1] + logits * change[..., -1:].tanh())


def targets(chain: Chain) -> NDArray[np.int64]:
    """Per residue: the state, and whether it is unresolved; IGNORED where unknown."""
    states = np.where(chain.scored, encode(chain.states, SS8).astype(np.int64), IGNORED)
    unresolved = as_bytes(chain.resolved) == ord("0") if chain.resolved else IGNORED
    return np.stack(np.broadcast_arrays(states, unresolved), axis=1)


def structure_loss(logits: Tensor, wanted: Tensor) -> Tensor:
    """Cross-entropy of 8 states, of their reduction to 3, and of disorder, per residue."""
    logits, (states, unresolved) = logits.float().flatten(0, 1), wanted.flatten(0, 1).T
    known, masked = states != IGNORED, unresolved != IGNORED
    eight, states = logits[known, :-1].log_softmax(-1), states[known]
    reduced = torch.from_numpy(REDUCED).to(states.device)
    three = eight.masked_fill(reduced != reduced[states, None], -1e4).logsumexp(-1)
    disorder = functional.binary_cross_entropy_with_logits(
        logits[masked, -1], unresolved[masked].float(), reduction="sum"
    )
    total: Tensor = functional.nll_loss(eight, states, reduction="sum") - three.sum() + disorder
    return total / max(int((known | masked).sum()), 1)


def right_answers(logits: Tensor, wanted: Tensor) -> NDArray[np.int64]:
    """How many known residues are right in 3 states and in 8, and how many there are."""
    states = wanted[..., 0]
    shares = logits[states != IGNORED][:, :-1].float().softmax(-1).cpu().numpy()
    truth = states[states != IGNORED].cpu().numpy()
    three = reduce_probabilities(shares).argmax(1) == REDUCED[truth]
    return np.array([three.sum(), (shares.argmax(1) == truth).sum(), len(truth)])
