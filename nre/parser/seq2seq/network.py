"""The encoder, the two decoders and their attention."""

import torch
from torch import Tensor, nn

from nre.parser.seq2seq.actions import Action, Sought
from nre.parser.seq2seq.tokens import FEATURES, Token, features

WIDTH = 64

State = tuple[Tensor, Tensor]


def token_tensors(tokens: list[Token]) -> tuple[Tensor, Tensor]:
    """The features [tokens, FEATURES], and the places sorted by depth [tokens]."""
    depths = torch.tensor([token.depth for token in tokens])
    return torch.tensor([features(token) for token in tokens]), depths.argsort(stable=True)


def take(rows: Tensor, places: Tensor) -> Tensor:
    """From `rows` [batch, length, width], those at `places` [batch, count]."""
    return rows.gather(1, places[..., None].expand(-1, -1, rows.shape[-1]))


class _TwoWay(nn.Module):
    """A residual bidirectional LSTM. It turns rows round instead of packing them, which is slow on a CPU."""

    def __init__(self) -> None:
        super().__init__()
        self.forwards = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)
        self.backwards = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, rows: Tensor, lengths: Tensor) -> Tensor:
        turned = (lengths[:, None] - 1 - torch.arange(rows.shape[1])) % rows.shape[1]
        both = [self.forwards(rows)[0], take(self.backwards(take(rows, turned))[0], turned)]
        return self.norm(rows + 2 * torch.cat(both, -1))


class Attention(nn.Module):
    """Additive and monotonic: it takes the candidates in order, and stops at the first positive score."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
        self.head = nn.Embedding(len(Sought), WIDTH)
        self.score = nn.Linear(WIDTH, 1)

    def forward(self, states: Tensor, tokens: Tensor, heads: Tensor) -> Tensor:
        """One score for each decoder state [pairs, WIDTH], encoded token [pairs, WIDTH] and head [pairs]."""
        return self.score((self.query(states) + self.key(tokens) + self.head(heads)).relu())[..., 0]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(FEATURES, WIDTH)
        self.by_depth, self.as_typed = _TwoWay(), _TwoWay()
        self.action = nn.Embedding(len(Action), WIDTH)
        self.context = nn.Linear(3 * WIDTH, WIDTH)
        self.action_decoder = nn.LSTM(WIDTH, WIDTH, batch_first=True)
        self.action_head = nn.Sequential(
            nn.Linear(2 * WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, len(Action))
        )
        self.argument_decoder = _TwoWay()
        self.attention = Attention()

    def encode(
        self, token_features: Tensor, by_depth: Tensor, lengths: Tensor, words: Tensor | float = 0
    ) -> Tensor:
        """[batch, tokens, WIDTH]. The first layer reads by depth, so that neighbours meet across groups."""
        levels = self.by_depth(take(self.embed(token_features) + words, by_depth), lengths)
        return self.as_typed(take(levels, by_depth.argsort(-1)), lengths)

    def action_states(
        self, encoded: Tensor, previous: Tensor, context: Tensor, state: State | None = None
    ) -> tuple[Tensor, State]:
        """[batch, steps, WIDTH] from the previous actions [batch, steps] and the stack [batch, steps, 3]."""
        inputs = self.action(previous) + self.context(
            take(encoded, context.flatten(1)).view(*previous.shape, -1)
        )
        outputs, after = self.action_decoder(inputs, state)
        return inputs + outputs, after

    def action_scores(self, encoded: Tensor, states: Tensor, focus: Tensor) -> Tensor:
        """[batch, steps, actions], given where the attention stopped [batch, steps]."""
        return self.action_head(torch.cat([states, take(encoded, focus)], -1))

    def argument_states(self, encoded: Tensor, actions: Tensor, focus: Tensor, lengths: Tensor) -> Tensor:
        """[batch, steps, WIDTH], each having seen the whole action sequence."""
        return self.argument_decoder(self.action(actions) + take(encoded, focus), lengths)


def new_network(*, seed: int) -> Network:
    """Leaves torch's global generator as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return Network()
