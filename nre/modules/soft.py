"""All that the modules learned, and running it on a rule file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nre.encoder.tokens import Tokens
from nre.encoder.transformer import Encoder
from nre.encoder.word_vectors import WordVectors
from nre.exact.matcher import Firings
from nre.exact.symbolic import run_node
from nre.exact.tree_pattern import tree_pattern
from nre.modules.book import Book, Entry
from nre.modules.network import Asker, Bags, Modules, Paths, Questions, bounded, symbol_vector
from nre.modules.outcomes import Outcome as Outcome
from nre.modules.outcomes import Path, is_doubted
from nre.modules.outcomes import SoftMatches as SoftMatches
from nre.modules.paths import CERTAIN, Match, Search, best_first
from nre.modules.settings import Settings
from nre.modules.tags import Finder, Tags, required_groups
from nre.parser.rules import Rule
from nre.parser.tree import Find, Node
from nre.text.words import HAN, words_of

Read = tuple[Tokens, Tensor]
Trunk = Sequence[Read | None]
# The truth that a soft match needs where nothing else stands behind it, as under a label that is new.
SURE = 0.85


@dataclass(frozen=True)
class SoftMatcher:
    encoder: Encoder
    words: WordVectors
    modules: Modules
    book: Book = field(default_factory=Book)
    settings: Settings = field(default_factory=Settings)
    _vectors: dict[Node, np.ndarray] = field(default_factory=dict, repr=False)

    def state(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        weights = self.modules.state_dict() | self.words.state_dict()
        document = {"book": self.book.to_document(), "settings": asdict(self.settings)}
        return document, {name: x.cpu().numpy() for name, x in weights.items()}

    @classmethod
    def from_state(
        cls, document: dict[str, Any], arrays: dict[str, np.ndarray], encoder: Encoder
    ) -> SoftMatcher:
        book, words = Book.from_document(document["book"]), WordVectors(encoder.width).to(encoder.device)
        with torch.random.fork_rng([]):
            modules = Modules(encoder.width, encoder.markers.role_count, len(book.stand_ins))
        for part in (words, modules):
            part.load_state_dict({name: torch.tensor(arrays[name]) for name in part.state_dict()})
        return cls(encoder, words, modules, book, Settings(**document["settings"]))

    def with_phrases(self, entries: Iterable[Entry]) -> SoftMatcher:
        """Of two entries about the same words, the later one holds."""
        return replace(self, book=replace(self.book, entries=(*self.book.entries, *entries)))

    def bind(self, rules: Sequence[Rule], neural: str) -> Executor:
        return Executor(self, rules, neural)

    @torch.no_grad()
    def scores(self) -> list[float]:
        """Find's log-odds for each of the book's stand-ins, before it reads their context."""
        proven, stand_ins, settings = set(self.book.proven), self.book.stand_ins, self.settings
        lifts = torch.tensor(
            [settings.lift if x.phrase in proven else settings.unproven_lift for x in stand_ins]
        )
        return (
            torch.tensor([x.prior for x in stand_ins]) + bounded(self.modules.entries[1:], lifts)
        ).tolist()

    def look_up(self, words: Sequence[str]) -> np.ndarray:
        return self.words.look_up(self.encoder, words)

    def read(self, texts: Sequence[str], trunk: Trunk | None) -> tuple[list[Tokens], list[Tensor]]:
        """The texts' tokens, and their trunk states if the layers read those. Nothing is read twice."""
        given = [
            own if own and own[0].text == text else None
            for text, own in zip(texts, trunk or [None] * len(texts), strict=True)
        ]
        tokens = self.encoder.tokenize([text for text, own in zip(texts, given, strict=True) if own is None])
        reads = self.settings.states != "embeddings"
        made = iter(
            zip(
                tokens,
                self.encoder.read_trunk(tokens) if reads else [torch.empty(0)] * len(tokens),
                strict=True,
            )
        )
        pairs = [own or next(made) for own in given]
        return [own for own, _ in pairs], [states for _, states in pairs]

    def answer(self, asked: Questions, tokens: Sequence[Tokens], trunk: Sequence[Tensor]) -> Tensor:
        """The modules' log-odds [questions, 2]: with denials, and as they would be without them."""
        encoder, places = self.encoder, asked.tokens.to(self.encoder.device)
        if self.settings.states == "embeddings":
            ids = np.concatenate([part for own in tokens for part in ([0], own.ids, [0])])
            states = (
                encoder.embeddings.look_up(torch.from_numpy(ids).to(encoder.device)[places])
                - self.words.common[0]
            )
        else:
            states = torch.cat(
                encoder.read_top(tokens, trunk) if self.settings.states == "top" else list(trunk)
            )[places]
        logits = self.modules(asked, states.float().cpu(), self._leaf_vectors(asked.leaves))
        return torch.stack([logits + asked.denials, logits], 1)

    def _leaf_vectors(self, wanted: Sequence[Node]) -> Tensor:
        """Chinese is read whole, so that no dictionary has to be loaded."""
        words: dict[Node, list[str]] = {
            leaf: [leaf.phrase] if HAN.search(leaf.phrase) else words_of(leaf.phrase)
            for leaf in wanted
            if leaf not in self._vectors and isinstance(leaf, Find) and leaf.can_go_soft
        }
        self.look_up([word for own in words.values() for word in own])  # one batch fills the cache
        for leaf in wanted:
            if leaf not in self._vectors:
                own = words.get(leaf)
                self._vectors[leaf] = (
                    self.look_up(own).mean(0) if own else symbol_vector(leaf, self.encoder.width)
                )
        return torch.from_numpy(np.array([self._vectors[leaf] for leaf in wanted]))


@dataclass(frozen=True)
class Episodes:
    """What the search found in some texts, as the trained layers take it."""

    paths: list[Path]
    table: Paths
    asked: Questions
    tokens: list[Tokens]
    trunk: list[Tensor]

    def logits(self, soft: SoftMatcher) -> Tensor:
        return soft.answer(self.asked, self.tokens, self.trunk)

    @torch.no_grad()
    def judge(self, soft: SoftMatcher, found: SoftMatches) -> None:
        logits, is_like = self.logits(soft), ~self.asked.is_find | (self.asked.priors > soft.settings.cited)
        truths, fires = (
            self.table.soft_truths(logits).tolist(),
            self.table.hold((logits[:, :1] >= 0) & is_like[:, None])[:, 0].tolist(),
        )
        for path, (truth, undenied), fired in zip(self.paths, truths, fires, strict=True):
            at = path.row, path.column
            if soft.book.entries and path.is_accepted:
                truth, fired, found.accepted[at] = 1.0, True, True
            best = found.outcomes.get(at)
            if best is None or (fired, truth) > (best.fires, best.truth):
                best = found.outcomes[at] = Outcome(path, truth, fired)
                found.truth[at] = truth
            if best.fires or undenied - truth > 0.5:
                found.contrary[at] = 0 if best.fires else max(found.contrary[at], undenied - truth)


class Executor:
    """`neural` has the letters of the neural modules: Find_Positive, Find_Negative and And_Ordered."""

    def __init__(self, soft: SoftMatcher, rules: Sequence[Rule], neural: str) -> None:
        self.soft, self.rules, self.neural = soft, rules, neural
        self.finder = finder = Finder(rules, neural, soft.book, soft.settings, soft.encoder, soft.look_up)
        columns = {label: column for column, label in enumerate(dict.fromkeys(rule.label for rule in rules))}
        self.columns = np.array([columns[rule.label] for rule in rules])
        self.uses = np.zeros((len(columns), len(finder.phrases)), dtype=np.float32)
        self.has_entries = np.zeros(len(columns), dtype=bool)
        for column, phrases in zip(self.columns, finder.of_rules, strict=True):
            self.uses[column, [phrase.number for phrase in phrases.values()]] = 1
            self.has_entries[column] |= any((CERTAIN, 0) in p.spellings.values() for p in phrases.values())
        # Number -1 stands for the leaves that are no Finds.
        groups = [
            [
                [phrases[leaf].number if leaf in phrases else -1 for leaf in group]
                for group in required_groups(rule.program.positive)
            ]
            for rule, phrases in zip(rules, finder.of_rules, strict=True)
        ]
        self.members = np.array([number for own in groups for group in own for number in group])
        self.group_heads = np.cumsum([0, *(len(group) for own in groups for group in own)])[:-1]
        self.rule_heads = np.cumsum([0, *map(len, groups)])[:-1]

    def match(
        self,
        texts: Sequence[str],
        firings: Sequence[Firings],
        candidates: np.ndarray,
        trunk: Trunk | None = None,
    ) -> SoftMatches:
        """`candidates` [texts, labels] only saves work. `trunk` has the texts that the encoder has read."""
        found, candidates = SoftMatches.empty(candidates.shape), candidates | self.has_entries
        rows = np.flatnonzero(candidates.any(1))
        for start in range(0, len(rows), self.finder.batch):
            if episodes := self.episodes(
                rows[start : start + self.finder.batch], texts, firings, candidates, trunk
            ):
                episodes.judge(self.soft, found)
        return found

    def episodes(
        self,
        rows: np.ndarray,
        texts: Sequence[str],
        firings: Sequence[Firings],
        candidates: np.ndarray,
        trunk: Trunk | None,
    ) -> Episodes | None:
        """The paths in the texts of these rows; None if there are none."""
        settings, asker = self.soft.settings, Asker()
        tags, best = self.finder.tag([texts[row] for row in rows], candidates[rows] @ self.uses > 0)
        groups = np.maximum.reduceat(
            np.pad(best, ((0, 0), (0, 1)))[:, self.members], self.group_heads, axis=1
        )
        promise = np.add.reduceat(groups, self.rule_heads, axis=1)
        promise[~candidates[rows][:, self.columns]] = -np.inf
        read: list[int] = []
        paths, sides = [], []
        for row, own, scores in zip(rows.tolist(), tags, promise, strict=True):
            scores[firings[row].fired] += 1
            scores[firings[row].vetoed] = -np.inf
            tried: dict[int, list[int]] = {}
            for rule in sorted(
                np.flatnonzero(scores > settings.path_floor).tolist(), key=scores.item, reverse=True
            ):
                tried.setdefault(self.columns.item(rule), []).append(rule)
            found = [
                path
                for column, rules in tried.items()
                for path in self._paths(row, column, rules, own, firings[row])
            ]
            sides += [
                [asker.add(len(read), x) if x else [] for x in (path.positive, path.negative)]
                for path in found
            ]
            paths += found
            read += [row] * bool(found)
        if not paths:
            return None
        tokens, states = self.soft.read([texts[row] for row in read], trunk and [trunk[row] for row in read])
        table = Paths(*(Bags.of(side) for side in zip(*sides, strict=True)))
        return Episodes(paths, table, asker.questions(tokens), tokens, states)

    def search(self, rule: int, tags: Tags, letter: str = "P") -> Search:
        """A symbolic veto has a symbolic order too."""
        phrases, settings = self.finder.of_rules[rule], self.soft.settings
        is_neural = "A" in self.neural and (letter == "P" or "N" in self.neural)
        weights = settings.ordered if is_neural else None
        return Search(
            tags.text,
            lambda leaf: tags.of(leaf, phrases.get(leaf)),
            weights,
            settings.path_floor,
            settings.lift,
        )

    def _paths(self, row: int, column: int, rules: list[int], tags: Tags, firings: Firings) -> list[Path]:
        settings, found = self.soft.settings, []
        for rule in rules[: settings.rules_tried]:
            positive = self.rules[rule].program.positive
            places: dict[tuple[int, int], Match] = {}
            for match in best_first(self.search(rule, tags).run(positive)):
                places.setdefault((match.start, match.end), match)
            matches = list(places.values())[:2]
            if not matches and rule in firings.fired:
                matches = [_exactly(positive, tags.text)]
            found += [(match, rule) for match in matches]
        paths: list[Path] = []
        vetoes: dict[int, list[Match] | None] = {}
        for match, rule in sorted(found, key=lambda pair: -pair[0].score):
            if rule not in vetoes:
                vetoes[rule] = self._vetoes(rule, tags)
            if (own := vetoes[rule]) is not None:
                paths.append(Path(row, column, rule, match, own[0] if own else None))
                if len(paths) == settings.paths_kept:
                    break
        return paths

    def _vetoes(self, rule: int, tags: Tags) -> list[Match] | None:
        """The soft matches of a rule's negative part, best first; None where it is the owner's word."""
        if (negative := self.rules[rule].program.negative) is None:
            return []
        pattern, text = tree_pattern(negative), tags.text
        if (
            pattern.plain.search(text) if len(text) <= pattern.safe_length else run_node(negative, text)
        ) is not None:
            return None
        matches = best_first(self.search(rule, tags, "N").run(negative))
        return matches if all(any(map(is_doubted, match.parts())) for match in matches) else None


def _exactly(node: Node, text: str) -> Match:
    """The match that the symbolic modules find."""
    whole = Match(0, 0, 0.0, Find(""))
    for span in run_node(node, text) or ():
        whole = Match(
            0, span.end, 0.0, node, (whole, Match(span.start, span.end, 0.0, Find(span.pattern or "")))
        )
    return whole
