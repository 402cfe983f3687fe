"""The parser's argument attention, as a policy over the edits of each rule."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nre.parser.seq2seq.actions import Head
from nre.parser.seq2seq.edits import Edit, text_of
from nre.parser.seq2seq.network import Attention
from nre.parser.seq2seq.parser import Decoding

# Pretraining leaves the attention so sure of whole phrases that it would never try a shorter one.
_TEMPERATURE = 20


class EditPolicy(nn.Module):
    """An edit scores what the attention gives its first and last token, less what it gives the whole phrase.

    To drop a phrase is to point at nothing, as for an empty gap. The network sees no letters, so two
    learned terms add them: one for the change of wording in all rules of a label, one for this rule alone.
    """

    def __init__(
        self,
        attention: Attention,
        labels: Sequence[str],
        decodings: Sequence[Decoding],
        edits: Sequence[list[Edit]],
    ) -> None:
        super().__init__()
        self.attention = copy.deepcopy(attention)
        ends, wordings = [], []
        numbers: dict[tuple[str, str, str], int] = {}
        pairs: dict[tuple[int, int, int, Head], int] = {}
        for row, (label, decoding) in enumerate(zip(labels, decodings, strict=True)):
            leaves = [number for number, step in enumerate(decoding.steps) if step.action.is_leaf]
            for edit in edits[row]:
                step = max((n for n in leaves if decoding.steps[n].focus < edit.phrase.stop), default=0)
                for places in (edit.kept or range(1), edit.phrase):
                    for place, head in ((places[0], Head.FIRST), (places[-1], Head.LAST)):
                        ends.append(pairs.setdefault((row, step, place, head), len(pairs)))
                change = (
                    text_of(decoding.tokens, edit.phrase),
                    text_of(decoding.tokens, edit.kept, edit.ending),
                )
                wordings.append(numbers.setdefault((label, *change), len(numbers)))
        states = [decodings[row].states[step] for row, step, _, _ in pairs]
        tokens = [decodings[row].encoded[place] for row, _, place, _ in pairs]
        self._pairs = torch.stack(states), torch.stack(tokens), torch.tensor([head for *_, head in pairs])
        self._ends, self._wordings = torch.tensor(ends), torch.tensor(wordings)
        counts = torch.tensor([len(options) for options in edits])
        self._offered = torch.arange(int(counts.max())) < counts[:, None]
        self.by_wording = nn.Parameter(torch.zeros(len(numbers)))
        self.by_rule = nn.Parameter(torch.zeros(len(wordings)))

    def forward(self) -> Tensor:
        """Log-probabilities [rules, actions]. The first action keeps the rule."""
        ends = self.attention(*self._pairs).index_select(0, self._ends).view(-1, 4)
        pointing = (ends[:, :2].sum(1) - ends[:, 2:].sum(1)) / _TEMPERATURE
        scores = pointing + self.by_wording.index_select(0, self._wordings) + self.by_rule
        table = torch.full(self._offered.shape, -1e4).masked_scatter(self._offered, scores)
        return nn.functional.pad(table, (1, 0)).log_softmax(-1)
