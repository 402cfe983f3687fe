"""The numbers that a fit fixes for the modules, beside their trained weights."""

from dataclasses import dataclass
from typing import Literal

from nre.modules.paths import MARKS
from nre.modules.similarity import FEATURES


@dataclass(frozen=True)
class Settings:
    find: tuple[float, ...] = tuple(FEATURES.values())
    ordered: tuple[float, ...] = tuple(MARKS.values())
    denial: float = -10.0  # added to Find's log-odds for an opposite or a negation
    vetoing: float = -2.0  # and for Find_Negative
    levels: bool = True  # whether priors allow for chance likeness; models up to 0.3.0 did not
    states: Literal["embeddings", "trunk", "top"] = "embeddings"  # what the trained layers read
    floor: float = -2.5  # the least prior of a window
    book_floor: float = -2.5  # and of a stand-in that enters the book
    path_floor: float = -2.5  # the least log truth of a whole match, by its priors
    lift: float = 2.5  # the most that the trained layers can add to a prior
    unproven_floor: float = -1.5  # `floor` and `lift` for a phrase that no firing rule holds
    unproven_lift: float = 0.7
    cited: float = -100.0  # a Find with a lower prior can add to a truth, but is too unlike to be a reason
    rules_tried: int = 4  # for each text and label, the most promising rules are searched
    paths_kept: int = 3  # and the best matches judged
