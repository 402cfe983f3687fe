"""Preparing a pretrained model's layers for int8, and checking that int8 is faithful to them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nre.encoder.layers import Embeddings, Layer

PROBE_TEXTS, PROBE_LENGTH = 4, 32
LEAST_COSINE = 0.97


@torch.no_grad()
def prepare_for_int8(embeddings: Embeddings, layers: Sequence[Layer], frame: Sequence[int]) -> float:
    """Sets the layers' smoothing, and gives the mean cosine between their states in floats and in int8.

    The probe is random tokens. They show the large inputs as well as texts do, and are nobody's data.
    """
    generator, length = torch.Generator().manual_seed(0), min(PROBE_LENGTH, len(embeddings.positions))
    ids = torch.randint(min(len(embeddings.words), 8000), (PROBE_TEXTS, length), generator=generator)
    ids[:, 0], ids[:, -1] = frame
    exact = rounded = embeddings(ids.flatten(), torch.arange(length).repeat(PROBE_TEXTS))
    runs = [(length, PROBE_TEXTS)]
    for layer in layers:
        hooks = [x.register_forward_pre_hook(_smooth) for x in (layer.project, layer.up)]
        exact = layer(exact, runs)
        for hook in hooks:
            hook.remove()
        rounded = layer.frozen(int8=True)(rounded, runs)
    # What all tokens share says nothing about any of them.
    shared = exact.mean(0)
    return float(torch.cosine_similarity(exact - shared, rounded - shared).mean())


def _smooth(linear: torch.nn.Module, inputs: tuple[Tensor]) -> None:
    linear.smoothing = inputs[0].abs().amax(0).clamp(min=1e-3).rsqrt()
