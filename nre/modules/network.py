"""The trained layers of Find and And_Ordered, and a tree's truth. Training and prediction run just these."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, logsigmoid, normalize

from nre.encoder.tokens import Tokens
from nre.modules.paths import MARKS, Match, Question
from nre.parser.tree import Find, Node
from nre.text.markers import FIRST_TAG

RANK, HIDDEN = 64, 64
# The stretches of tokens that a module reads: before, left, between, right, after, the sentence, and
# what its first two markers enclose.
STRETCHES = 8
BESIDE, LONGEST_STRETCH, SENTENCE = 3, 24, 40


@dataclass(frozen=True)
class Bags:
    """Lists of rows of some table, end to end."""

    rows: Tensor
    offsets: Tensor

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Bags:
        offsets = np.cumsum([0, *map(len, lists)])
        return cls(
            torch.tensor([row for rows in lists for row in rows], dtype=torch.long), torch.from_numpy(offsets)
        )

    def pool(self, table: Tensor, mode: str = "mean") -> Tensor:
        return embedding_bag(self.rows, table, self.offsets, mode=mode, include_last_offset=True)


@dataclass(frozen=True)
class Questions:
    """All that the modules are asked about a batch of texts. Each tensor has a row for each question.

    `stretches` has rows of `tokens`, which are places among the texts' tokens with their frames, and `sides`
    has rows of `leaves`: those under the left child, then those under the right.
    """

    is_find: Tensor
    priors: Tensor
    lifts: Tensor
    denials: Tensor
    entries: Tensor
    marks: Tensor
    tokens: Tensor
    roles: Tensor
    stretches: Bags
    leaves: list[Node]
    sides: Bags


class Asker:
    """Gathers the questions in some matches, each once."""

    def __init__(self) -> None:
        self.rows: list[tuple[float, ...]] = []
        self.sides: list[list[int]] = []
        self.leaves: dict[Node, int] = {}
        self.seen: dict[int, tuple[Match, list[int], list[int]]] = {}

    def add(self, text: int, match: Match) -> list[int]:
        """The rows of the match's questions, with its own last."""
        return self._add(text, match)[1]

    def _add(self, text: int, match: Match) -> tuple[Match, list[int], list[int]]:
        if seen := self.seen.get(id(match)):
            return seen
        if match.children:
            (left, asked, lefts), (right, more, rights) = (self._add(text, x) for x in match.children)
            asked, edges = asked + more, (left.start, left.end, right.start, right.end)
        else:
            asked, lefts, rights = [], [self.leaves.setdefault(match.node, len(self.leaves))], []
            edges = match.start, match.end, match.end, match.end
        if match.question:
            asked = [*asked, len(self.rows)]
            self.rows.append((text, *edges, not match.children, *match.question[:-1], *match.question.marks))
            self.sides += [lefts, rights]
        return self.seen.setdefault(id(match), (match, asked, lefts + rights))

    def questions(self, texts: Sequence[Tokens]) -> Questions:
        table = np.array(self.rows).reshape(-1, 5 + len(Question._fields) + len(MARKS))
        rows = table[:, 0].astype(int)
        characters, bounds = (
            np.cumsum([0, *sizes]) for sizes in ([len(x.text) + 1 for x in texts], map(len, texts))
        )
        shifts = np.repeat(characters[:-1], np.diff(bounds))
        starts, ends, roles = (
            np.concatenate([getattr(x, name) for x in texts]) for name in ("starts", "ends", "roles")
        )
        edges = table[:, 1:5].astype(int).T + characters[rows]
        left, right = (ends + shifts).searchsorted(edges[::2], side="right")
        middle, end = (starts + shifts).searchsorted(edges[1::2])
        firsts = [left - BESIDE, np.maximum(left, middle - LONGEST_STRETCH), middle, right, end]
        lasts = [
            left,
            middle,
            np.minimum(right, middle + LONGEST_STRETCH),
            np.minimum(end, right + LONGEST_STRETCH),
            end + BESIDE,
        ]
        firsts.append(np.maximum(left - SENTENCE, end - 2 * SENTENCE))
        lasts.append(end + SENTENCE)
        for role in (FIRST_TAG, FIRST_TAG + 1):
            marked = np.append(np.flatnonzero(roles == role), len(roles))
            first, beyond = marked.searchsorted(bounds[np.stack([rows, rows + 1])])
            firsts.append(marked[first])
            lasts.append(
                np.minimum(marked[beyond - 1] + 1, marked[first] + LONGEST_STRETCH) * (beyond > first)
            )
        first, last = (np.stack(x).clip(bounds[rows], bounds[rows + 1]).T.ravel() for x in (firsts, lasts))
        sizes = (last - first).clip(0)
        offsets = np.append(0, sizes.cumsum())
        places = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], sizes)
        is_read = np.bincount(places, minlength=len(roles)) > 0
        framed = np.arange(len(roles)) + 2 * np.repeat(np.arange(len(texts)), np.diff(bounds)) + 1
        values = torch.from_numpy(table[:, 5:]).float()
        is_find, priors, lifts, denials, entries = values[:, :5].T
        return Questions(
            is_find > 0, priors, lifts, denials, entries.long(), values[:, 5:],
            torch.from_numpy(framed[is_read]), torch.from_numpy(roles[is_read]),
            Bags(torch.from_numpy((is_read.cumsum() - 1)[places]), torch.from_numpy(offsets)),
            list(self.leaves), Bags.of(self.sides),
        )  # fmt: skip


class Scorer(nn.Module):
    """One module's layers. They compare what stands in the text with the words that the rule has there."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.keys = nn.Linear(STRETCHES * RANK + len(MARKS), HIDDEN)
        self.queries = nn.Parameter(torch.zeros(2 * width + 1, HIDDEN))

    def forward(self, stretches: Tensor, marks: Tensor, sides: Tensor) -> Tensor:
        keys = self.keys(torch.cat([stretches, marks], 1)).relu()
        return (keys * torch.addmm(self.queries[-1], sides, self.queries[:-1])).sum(1)


class Modules(nn.Module):
    """No weight belongs to a rule or a label, so the modules run any rule."""

    def __init__(self, width: int, role_count: int, entry_count: int) -> None:
        super().__init__()
        self.tokens, self.roles = nn.Linear(width, RANK), nn.Parameter(torch.zeros(role_count, RANK))
        self.find, self.ordered = Scorer(width), Scorer(width)
        self.entries = nn.Parameter(torch.zeros(entry_count + 1))

    def forward(self, asked: Questions, states: Tensor, leaves: Tensor) -> Tensor:
        """Log-odds, without denials, from the states of `asked.tokens` and the vectors of `asked.leaves`."""
        width = states.shape[1]
        tokens = (self.tokens(normalize(states) * width**0.5) + self.roles[asked.roles]).relu()
        stretches = asked.stretches.pool(tokens).view(-1, STRETCHES * RANK)
        sides = asked.sides.pool(leaves).view(-1, 2 * width)
        learned = self.entries[asked.entries] * (asked.entries > 0)
        for scorer, own in ((self.find, asked.is_find), (self.ordered, ~asked.is_find)):
            learned = learned.index_put(
                (own,), learned[own] + scorer(stretches[own], asked.marks[own], sides[own])
            )
        return asked.priors + bounded(learned, asked.lifts)


def bounded(learned: Tensor, lifts: Tensor) -> Tensor:
    return torch.where(learned > 0, lifts * torch.tanh(learned / lifts.clamp(min=1e-6)), learned)


def symbol_vector(leaf: Node, width: int) -> np.ndarray:
    """A fixed direction for a leaf that has no words, such as a marker."""
    name = leaf.phrase if isinstance(leaf, Find) else getattr(leaf, "pattern", "")
    seed = zlib.crc32(name.encode(errors="replace"))
    return np.random.RandomState(seed).normal(scale=width**-0.5, size=width).astype(np.float32)


@dataclass(frozen=True)
class Paths:
    """Whole matches of rules: the questions of each one's positive part, and those of its soft veto."""

    positive: Bags
    negative: Bags

    def truths(self, log_truths: Tensor) -> Tensor:
        """[paths, columns] from [questions, columns]: every module holds, and the veto does not."""
        vetoed = self.negative.pool(log_truths, "sum").exp() * (self.negative.offsets.diff() > 0)[:, None]
        return self.positive.pool(log_truths, "sum").exp() * (1 - vetoed)

    def soft_truths(self, logits: Tensor) -> Tensor:
        return self.truths(logsigmoid(logits))

    def hold(self, answers: Tensor) -> Tensor:
        """The same for yes and no answers."""
        return self.truths(torch.where(answers, 0.0, -1e3)) > 0.5
