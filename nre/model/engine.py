"""One batch of texts through rules, modules, student and teacher."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit, logit

from nre.exact.matcher import Matcher
from nre.model.decision import contenders, held_hits
from nre.model.learned import Learned
from nre.model.soft_matching import Outcomes, judge_by_modules, match_softly, open_to_modules, open_to_student
from nre.model.teacher import Signals, Teacher
from nre.modules.executor import Executor
from nre.parser.rules import Rule
from nre.parser.seq2seq.parser import NeuralParser
from nre.parser.seq2seq.rewrite import Rewrite
from nre.student.focus import focus
from nre.student.network import Encoded
from nre.student.ngrams import Ngrams, ngrams_of
from nre.student.views import encoder_scores
from nre.text.passages import passages

# A label that the fit never saw has only the pretrained modules, which need to be this sure.
NEW_LABEL_TRUTH = 0.6


@dataclass
class Verdicts:
    """Arrays are [texts, labels]. `student` has the student's own log-odds, `logits` the teacher's."""

    texts: Sequence[str]
    signals: Signals
    logits: np.ndarray
    student: np.ndarray
    given: np.ndarray
    encoded: list[Encoded]
    ngrams: list[Ngrams]
    sentences: np.ndarray | None
    outcomes: Outcomes = field(default_factory=dict)


def soft_rules(rules: Sequence[Rule], parser: NeuralParser | None, rewrites: Sequence[Rewrite]) -> list[Rule]:
    """The trees that the modules run: the neural parser's, with its rewrites, if the model has one."""
    if parser is None:
        return list(rules)
    rewritten = {(rewrite.label, rewrite.before): rewrite.after for rewrite in rewrites}
    programs = parser.parse_all([rewritten.get((rule.label, rule.source), rule.source) for rule in rules])
    return [replace(rule, program=program) for rule, program in zip(rules, programs, strict=True)]


class Engine:
    """Binds what was learned to a rule file, which may differ from the one that was fitted."""

    def __init__(self, learned: Learned, teacher: Teacher, matcher: Matcher) -> None:
        self.learned, self.matcher = learned, matcher
        places = {label: column for column, label in enumerate(learned.labels)}
        self.columns = np.array([places.get(label, -1) for label in matcher.labels])
        fitted = {key: index for index, key in enumerate(learned.rules)}
        indices = np.array([fitted.get((rule.label, rule.source), -1) for rule in matcher.rules])
        self.held_rules = np.append(learned.held_rules, True)[indices]
        shifts = np.append(teacher.rule_shifts, 0)[indices]
        self.teacher = Teacher(teacher.weights, teacher.label_bias[self.columns], shifts)
        self.tuned = self.general = None
        if network := learned.network:
            rules = soft_rules(matcher.rules, learned.parser, learned.rewrites)
            self.tuned = Executor(rules, network.tuned, network.look_up, learned.neural)
            if (self.columns < 0).any():
                self.general = Executor(rules, network.general, network.look_up, learned.neural)

    def judge(self, texts: Sequence[str]) -> Verdicts:
        learned, is_new = self.learned, self.columns < 0
        signals = Signals.of_rules(self.matcher, texts, single_label=learned.single_label)
        signals.vetoed |= np.array([not text.strip() for text in texts])[:, None] & ~signals.hits
        encoded, ngrams, sentences = self._read(texts, signals)
        student, outcomes = self.teacher.student_logits(signals), {}
        student[:, is_new] = -np.inf

        network = learned.network
        if network and self.general:
            outcomes = match_softly(self.general, network, encoded, signals, is_new & ~signals.vetoed)
        new_truths = np.where(signals.hits, 1, signals.truths["soft"])[:, is_new].clip(0, 0.99)
        if network and self.tuned and learned.ngrams:
            wanted = open_to_student(student, signals)
            # Where even a perfect match would not reach the threshold, the search is saved.
            wanted &= expit(self.teacher.logits(signals) + self.teacher.weights["soft"]) >= learned.threshold
            encoded = focus(encoded, ngrams, learned.ngrams, wanted, self.columns)
            outcomes |= match_softly(self.tuned, network, encoded, signals, wanted)
        elif network and self.tuned:
            wanted = open_to_modules(sentences, signals) & ~is_new
            outcomes |= match_softly(self.tuned, network, encoded, signals, wanted, sentences)
            judge_by_modules(signals)

        logits = self.teacher.logits(signals)
        # A new label's score is put on the fitted labels' scale, so that one threshold serves both.
        logits[:, is_new] = logit(new_truths) - logit(NEW_LABEL_TRUTH) + logit(min(learned.threshold, 0.99))
        scores = contenders(logits, held_hits(signals, self.held_rules), single_label=learned.single_label)
        return Verdicts(
            texts, signals, logits, student, scores >= learned.threshold, encoded, ngrams, sentences, outcomes
        )

    def _read(
        self, texts: Sequence[str], signals: Signals
    ) -> tuple[list[Encoded], list[Ngrams], np.ndarray | None]:
        """Adds the student's views to `signals`. Without a student, the encoder's scores are returned."""
        learned, network = self.learned, self.learned.network
        cuts = [passages(text, learned.usual_length, learned.markers) for text in texts]
        encoded = network.encode(texts) if network else []
        sentences = encoder_scores(network, encoded, cuts) if network and network.reads_texts else None
        if learned.ngrams is None:
            return encoded, [], None if sentences is None else sentences[:, self.columns]
        ngrams = ngrams_of(texts, learned.markers)
        signals.add_view("ngrams", learned.ngrams.scores(ngrams, cuts))
        if sentences is not None:
            signals.add_view("encoder", sentences)
        if learned.vectors:
            signals.add_view("vectors", learned.vectors.scores(ngrams, cuts))
        signals.views = {name: view[:, self.columns] for name, view in signals.views.items()}
        return encoded, ngrams, None
