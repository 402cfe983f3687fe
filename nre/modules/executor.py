"""Run module trees with any mix of symbolic and neural modules."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter

from torch import nn

from nre.exact.symbolic import run_node
from nre.modules.find import NeuralFind
from nre.modules.ordered import NeuralOrdered, doubt_of
from nre.modules.phrases import LookUp, soft_leaves
from nre.modules.reading import Reading
from nre.modules.search import Match, Search
from nre.modules.shortlist import Shortlist
from nre.modules.tagging import Tagger
from nre.parser.rules import Rule
from nre.parser.tree import Find, Node
from nre.records import Span

SHORTLIST = 6
FLOOR = -4.0


class Modules(nn.Module):
    """The weights of the neural modules. They belong to no rule, so they run any rule."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.find = NeuralFind(width)
        self.ordered = NeuralOrdered()


@dataclass(frozen=True, slots=True)
class Outcome:
    """One rule on one text. `contrary` is how well the text says the rule's opposite or denies it."""

    rule: int
    truth: float
    contrary: float
    positive: Match | None
    negative: Match | None
    found: Mapping[int, list[Match]]

    @property
    def fires(self) -> bool:
        """Whether every module of the positive part says yes, and some module of the negative part no."""
        return _accepted(self.positive) and not _accepted(self.negative)

    def spans(self, text: str) -> list[Span]:
        parts = self.positive.parts() if self.positive else ()
        return [
            Span(part.start, part.end, text[part.start : part.end], _pattern(part.node))
            for part in parts
            if not part.children and part.start < part.end
        ]


class Executor:
    """`neural` has the letters of the neural modules: Find_Positive, Find_Negative and And_Ordered."""

    def __init__(
        self,
        rules: Sequence[Rule],
        modules: Modules,
        look_up: LookUp,
        neural: str,
        *,
        floor: float = FLOOR,
    ) -> None:
        self.rules, self.neural, self.floor = rules, neural, floor
        find = modules.find
        self.find_weights, self.keys, self.queries, ordered = (
            tensor.detach().cpu().numpy().copy()
            for tensor in (find.weights, find.window_keys, find.phrase_queries, modules.ordered.weights)
        )
        self.ordered_weights = ordered.tolist() if "A" in neural else None
        self.soft = soft_leaves(rules, look_up, neural)
        self.by_label: dict[str, list[int]] = defaultdict(list)
        for index, rule in enumerate(rules):
            self.by_label[rule.label].append(index)
        self.shortlists = {
            label: Shortlist(
                [(rules[i].program.positive, self.soft[i]) for i in indices], self.find_weights, self.queries
            )
            for label, indices in self.by_label.items()
            if len(indices) > SHORTLIST
        }

    def tagger(self, reading: Reading) -> Tagger:
        return Tagger(reading, self.find_weights, self.keys, self.queries)

    def shortlist(self, tagger: Tagger, label: str, without: Collection[int] = ()) -> list[int]:
        indices = self.by_label.get(label, [])
        if "P" in self.neural and label in self.shortlists:
            ranking = self.shortlists[label].ranking(tagger.reading, tagger.keys)
            ranked = (indices[place] for place in ranking)
            return list(islice((index for index in ranked if index not in without), SHORTLIST))
        return [index for index in indices if index not in without]

    def run(self, tagger: Tagger, indices: Sequence[int], sentence: float | None = None) -> list[Outcome]:
        """The rules' outcomes, best first. `sentence` is the log-odds that the text has their label."""
        tagger.score((phrase for index in indices for phrase in self.soft[index].values()), self.floor)
        outcomes = [self._run_rule(tagger, index, doubt_of(sentence)) for index in indices]
        return sorted(outcomes, key=attrgetter("truth"), reverse=True)

    def _run_rule(self, tagger: Tagger, index: int, doubt: float) -> Outcome:
        program, text, soft = self.rules[index].program, tagger.reading.text, self.soft[index]
        search = Search(text, lambda leaf: tagger.tag(leaf, soft), self.ordered_weights, doubt, self.floor)
        matches = self._run_part(search, program.positive, "P")
        if not matches:
            return Outcome(index, 0.0, 0.0, None, None, search.found)
        positive, negative = max(matches, key=attrgetter("score")), None
        if program.negative is not None:
            # A veto is not about the label, and a symbolic one has a symbolic order too.
            search.sentence = 0.0
            search.ordered_weights = self.ordered_weights if "N" in self.neural else None
            negative = max(self._run_part(search, program.negative, "N"), key=_certainty, default=None)
        allowed = 1.0 if negative is None else 1 - _certainty(negative)
        contrary = max(math.exp(match.bare_score) - math.exp(match.score) for match in matches)
        return Outcome(index, math.exp(positive.score) * allowed, contrary, positive, negative, search.found)

    def _run_part(self, search: Search, node: Node, letter: str) -> list[Match]:
        matches = search.run(node)
        is_symbolic = letter not in self.neural and search.ordered_weights is None
        if is_symbolic and not matches and (spans := run_node(node, search.text)) is not None:
            # The search is a beam, and may miss what the symbolic modules cannot.
            found = tuple(Match(s.start, s.end, 0.0, 0.0, Find(s.pattern or "")) for s in spans)
            return [Match(0, 0, 0.0, 0.0, node, found)]
        return matches


def is_exact(match: Match) -> bool:
    return not any(part.window is not None or (part.features and part.features[1]) for part in match.parts())


def _accepted(match: Match | None) -> bool:
    return match is not None and all(part.own_truth >= 0.5 for part in match.parts())


def _certainty(veto: Match) -> float:
    """An exact veto is the owner's word."""
    return 1.0 if is_exact(veto) else math.exp(veto.score)


def _pattern(leaf: Node) -> str:
    return leaf.phrase if isinstance(leaf, Find) else getattr(leaf, "pattern", "")
