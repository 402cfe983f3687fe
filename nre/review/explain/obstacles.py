"""What kept a label from a text, as data and in words."""

from dataclasses import dataclass

from nre.data.terminal import printable
from nre.parser.tree import Node

# Each kind's sentence takes the obstacle's words, and then its numbers.
SENTENCES = {
    "not_found": "Not found: {} is not in the text.",
    "unlike": 'Not found: the nearest to {} is "{}", at {:.2f}.',
    "negated": 'Denied: "{1}" is negated, or the opposite of {0}.',
    "order": 'Wrong order: "{}" must come before "{}".',
    "too_far": 'Too far: "{}" and "{}" are {:,} characters apart, and the rule allows {:,}.',
    "too_near": 'Too near: "{}" and "{}" are {:,} characters apart, and the rule needs {:,}.',
    "gap": 'Wrong gap: what stands between "{}" and "{}" does not match {}.',
    "doubted": 'Doubted: "{}" and "{}" stand as the rule asks, but And_Ordered does not accept them here.',
    "vetoed": "Vetoed: the part after @@ matches {}. Only an exact hit of another rule could give the label.",
    "vetoed_softly": "Vetoed: the part after @@ matches {} softly.",
    "allowed": "Allowed: the allow-list on {} cancels the hit: {}",
    "forbidden": "Forbidden: the rule on {} bars the label: {}",
    "outranked": "Outranked: the rule on {} comes first: {}",
    "beaten": "A text gets one label, and {} won with {:.2f}.",
    "regexes_only": "This model gives only the regexes' own labels.",
    "low_score": "The score is {:.2f}, and the label needs {:.2f}.",
}


@dataclass(frozen=True)
class Obstacle:
    """`node` is the module that said no, if one did."""

    kind: str
    words: tuple[str, ...] = ()
    numbers: tuple[float, ...] = ()
    node: Node | None = None

    def __str__(self) -> str:
        return SENTENCES[self.kind].format(*map(printable, self.words), *self.numbers)
