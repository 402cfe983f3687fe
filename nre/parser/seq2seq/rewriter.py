"""The parser as fine-tuning leaves it: it sees the words too, and may point at less than a whole phrase."""

from __future__ import annotations

import copy
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nre.errors import NreError
from nre.parser.seq2seq.actions import Sought, Step
from nre.parser.seq2seq.edits import PhraseEdit, apply_edit, list_edits, text_of
from nre.parser.seq2seq.network import WIDTH, Network, token_tensors
from nre.parser.seq2seq.tokens import Token
from nre.parser.symbolic import parse_rule, split_rule
from nre.parser.tree import Find, leaves

_BUCKETS = 2048
# Pretraining leaves the attention so sure of whole phrases that it would never try a shorter one.
_TEMPERATURE = 20


def _bucket(kind: str, letters: str) -> int:
    """Bucket 0 stands for nothing."""
    return 1 + zlib.crc32(f"{kind} {letters}".encode(errors="replace")) % (_BUCKETS - 1) if letters else 0


@dataclass(frozen=True)
class Choices:
    """A decoded rule and its edits, as tensors.

    `words` [tokens, 4] has the buckets of each token's word, its start and its endings. `ends` [4 * edits, 4]
    has the first and last token of what is kept, then of the whole phrase: step, place, head and letters cut.
    """

    source: str
    tokens: list[Token]
    edits: list[PhraseEdit]
    features: Tensor
    by_depth: Tensor
    words: Tensor
    steps: Tensor
    ends: Tensor

    @classmethod
    def of(cls, source: str, tokens: list[Token], steps: list[Step]) -> Choices:
        texts = [text_of(tokens, range(place, place + 1)).lower() for place in range(len(tokens))]
        words = [
            [_bucket("word", x), _bucket("start", x[:4]), _bucket("end", x[-2:]), _bucket("end", x[-1:])]
            for x in texts
        ]
        edits, ends = list_edits(tokens), []
        for edit in edits:
            step = max(
                (n for n, x in enumerate(steps) if x.action.is_leaf and x.focus < edit.phrase.stop), default=0
            )
            # To drop a phrase is to point at nothing, as for an empty gap.
            kept = edit.kept or range(1)
            cut = _bucket("cut", texts[kept[-1]][len(texts[kept[-1]]) - edit.ending :])
            for places, letters in ((kept, cut), (edit.phrase, 0)):
                ends += [(step, places[0], Sought.FIRST, 0), (step, places[-1], Sought.LAST, letters)]
        tensors = map(torch.tensor, (words, [[x.action, x.focus] for x in steps], ends))
        return cls(source, tokens, edits, *token_tensors(tokens), *tensors)

    def after(self, action: int) -> str:
        """Action 0 keeps the rule, and so does an edit that would leave no word or touch the veto."""
        if action:
            source = apply_edit(self.source, self.tokens, self.edits[action - 1])
            with suppress(NreError):
                has_words = any(
                    isinstance(x, Find) and x.can_go_soft for x in leaves(parse_rule(source).positive)
                )
                if has_words and split_rule(source)[1] == split_rule(self.source)[1]:
                    return source
        return self.source


class Rewriter(nn.Module):
    """An edit scores what the attention gives its first and last token, less what it gives the whole phrase.

    No weight belongs to a rule, so what is learned about some words holds wherever they stand.
    """

    def __init__(self, pretrained: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(pretrained)
        self.network.attention.score.weight.data /= _TEMPERATURE
        self.letters = nn.Embedding.from_pretrained(torch.zeros(_BUCKETS, WIDTH), freeze=False, padding_idx=0)

    def forward(self, rules: Sequence[Choices]) -> Tensor:
        """Log-probabilities [rules, actions]. The first action keeps the rule."""
        features, by_depth, words, steps = (
            pad_sequence([getattr(rule, name) for rule in rules], batch_first=True)
            for name in ("features", "by_depth", "words", "steps")
        )
        lengths, step_counts, counts = torch.tensor(
            [[len(x.tokens), len(x.steps), len(x.edits)] for x in rules]
        ).T
        places = torch.arange(features.shape[1])
        by_depth = by_depth.where(places < lengths[:, None], places)
        encoded = self.network.encode(features, by_depth, lengths, self.letters(words).sum(2))
        states = self.network.argument_states(encoded, steps[..., 0], steps[..., 1], step_counts)
        rows = torch.repeat_interleave(4 * counts)
        step, place, head, cut = torch.cat([rule.ends for rule in rules]).T
        # Unlike indexing, `index_select` sums its gradients in a fixed order.
        queries = states.flatten(0, 1).index_select(0, rows * states.shape[1] + step)
        keys = encoded.flatten(0, 1).index_select(0, rows * encoded.shape[1] + place) + self.letters(cut)
        ends = self.network.attention(queries, keys, head).view(-1, 2, 2).sum(2)
        offered = torch.arange(int(counts.max())) < counts[:, None]
        table = torch.full(offered.shape, -1e4).masked_scatter(offered, ends[:, 0] - ends[:, 1])
        return nn.functional.pad(table, (1, 0)).log_softmax(-1)
