"""Reading a whole sentence: pooled states, and a score for each label."""

import numpy as np
import torch
from torch import Tensor, nn

from nre.text.markers import BETWEEN, FIRST_TAG, Markers


def pooling_weights(roles: np.ndarray, markers: Markers) -> np.ndarray:
    """[pools, tokens]: means over all tokens, over the stretch between marked spans, and over each span."""
    members = np.ones((1, len(roles)), dtype=np.float32)
    if markers.tags:
        members = np.vstack(
            [members, roles == np.array([BETWEEN, *range(FIRST_TAG, markers.role_count)])[:, None]]
        )
    return members / members.sum(1, keepdims=True).clip(1)


def pool(states: Tensor, roles: np.ndarray, markers: Markers) -> Tensor:
    """[tokens, width] to [pools * width]."""
    return (torch.from_numpy(pooling_weights(roles, markers)).to(states.device) @ states.float()).flatten()


class SentenceReader(nn.Module):
    """A linear layer over pooled states. With one label a text, a last class stands for none."""

    def __init__(self, width: int, markers: Markers, label_count: int, *, single_label: bool) -> None:
        super().__init__()
        pools = len(pooling_weights(np.zeros(0), markers))
        self.single_label = single_label
        self.weight = nn.Parameter(torch.zeros(label_count + single_label, pools * width))
        self.bias = nn.Parameter(torch.zeros(label_count + single_label))

    def forward(self, pooled: Tensor) -> Tensor:
        return nn.functional.linear(pooled, self.weight, self.bias)

    def by_pool(self, states: Tensor, shares: np.ndarray, label: int) -> Tensor:
        """[pools, tokens]: what a pool would add to the label's logit if it held only that token's state.

        `shares` are the text's `pooling_weights`.
        """
        return self.weight[label].view(-1, states.shape[1]) @ states.T

    def log_odds(self, logits: Tensor) -> np.ndarray:
        """[texts, classes] to [texts, labels]."""
        logits = logits.detach().cpu()
        if self.single_label:
            logits = logits.double().softmax(-1)[:, :-1].logit(1e-7).float()
        return logits.numpy()
