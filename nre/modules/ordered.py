"""Neural And_Ordered: whether two matches stand as the rule's gap asks, in a sentence that fits."""

import math
import re

import torch
from torch import Tensor, nn

from nre.exact.symbolic import gap_fits
from nre.parser.tree import Gap
from nre.text.markers import TAG

FEATURES = {
    "always": 4.0,
    "misfit": -1.5,  # the regex would not accept what stands between
    "excess": -3.0,  # how far the distance is outside the gap's bounds, against their size
    "new_clause": -4.0,
    "distance": -0.1,
    "left_tag": 0.0,
    "right_tag": 0.0,
    "sentence": 0.5,  # what the sentence says about the rule's label; it can only speak against
}
SLACK = 40
SURE_SENTENCE = 4.0
_PUNCTUATION = re.compile(r"[,.;!?，。；！？\n]")


def distance_marks(gap: Gap, text: str, start: int, end: int) -> tuple[float, ...] | None:
    """The first five features; None if the order is wrong, or a misfit is long or hides a marker."""
    distance = end - start
    if distance < 0 and not (distance == -1 and text[end].isspace()):
        return None
    marked_distance = math.log1p(max(distance, 0))
    if distance >= 0 and gap_fits(gap, text, start, end):
        return 1.0, 0.0, 0.0, 0.0, marked_distance
    longest = math.inf if gap.maximum is None else gap.maximum
    outside = max(distance - longest, gap.minimum - distance, 0)
    if distance > (gap.maximum or 0) + SLACK or TAG.search(text, start, end):
        return None
    excess = math.log1p(outside / ((gap.maximum or 0) + 5))
    return 1.0, 1.0, excess, float(bool(_PUNCTUATION.search(text, start, end))), marked_distance


def doubt_of(sentence: float | None) -> float:
    """The last feature, from the log-odds that the sentence has the rule's label."""
    return 0.0 if sentence is None else min(sentence - SURE_SENTENCE, 0.0)


class NeuralOrdered(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.tensor(list(FEATURES.values())))

    def forward(self, features: Tensor) -> Tensor:
        """Logits [n] from features [n, features]."""
        return features @ self.weights
