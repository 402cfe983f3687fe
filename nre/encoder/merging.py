"""Tokens far from a text's markers pass through the encoder's top in small groups, which costs less."""

import numpy as np

from nre.text.markers import FIRST_TAG

NEAR, GROUP = 2, 4


def group_starts(roles: np.ndarray) -> np.ndarray:
    """[tokens + 2]: whether a token begins a group. The opening and the closing token stand alone."""
    starts = np.ones(len(roles) + 2, dtype=bool)
    if len(marked := np.flatnonzero(roles >= FIRST_TAG)):
        near_from, near_to = max(marked[0] + 1 - NEAR, 1), marked[-1] + 2 + NEAR
        starts[2:near_from] = starts[near_to:-1] = False
        starts[near_from:1:-GROUP] = starts[near_to:-1:GROUP] = True
    return starts
