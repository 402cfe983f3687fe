"""Other ways to get more from the same rules, texts and labels. Each returns test scores [texts, labels]."""

from collections import Counter
from dataclasses import replace
from functools import cached_property

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.rows import Dataset, Row
from nre.exact.matcher import Matcher
from nre.parser.tree import AndOrdered, Find, Node, Or, any_of
from nre.student.ngrams import ngrams_of
from nre.student.views import NgramView, encoder_scores
from nre.text.words import HAN, word_spans, words_of
from nre.training.pipeline import prepare
from nre.training.stages import Stages
from nre.training.student.folds import NOBODY, first_ngrams
from nre.training.student.lessons import Lesson, hits_and_labels
from nre.training.student.ngram_fitting import fit_ngrams
from nre.training.workspace import Workspace

NEIGHBOURS = 3
MOST_FUNCTIONS = 100


class Peers:
    """The methods return log-odds, or None where they have nothing to learn from."""

    def __init__(self, row: Row, data: Dataset, draw: int) -> None:
        self.data, self.row = data, row
        self.stages = Stages(None, 0, None, progress=False)
        self.corpus, self.network = prepare(
            data.matcher, data.train_texts, row.drawn(data, draw), row.options, self.stages
        )

    def widened_regex(self) -> np.ndarray:
        """Each word of a rule may give way to its nearest words. A hit scores by the likeness it needed."""
        counts = Counter(word for text in self.corpus.texts[:2000] for word in words_of(text))
        vocabulary = [word for word, _ in counts.most_common(5000) if word.isalpha()]
        self.network.words.adapt(self.network.encoder, list(counts.elements())[:: counts.total() // 1000 + 1])
        vectors = self.network.look_up(vocabulary)

        def widen(node: Node, least: float) -> Node:
            if isinstance(node, AndOrdered | Or):
                return replace(node, left=widen(node.left, least), right=widen(node.right, least))
            branches = [node]
            if isinstance(node, Find) and node.can_go_soft:
                for start, end in word_spans(node.phrase):
                    likeness = vectors @ self.network.look_up([node.phrase[start:end].lower()])[0]
                    nearest = [x for x in np.argsort(-likeness)[: NEIGHBOURS + 1] if likeness[x] >= least]
                    branches += [
                        Find(node.phrase[:start] + vocabulary[x] + node.phrase[end:]) for x in nearest
                    ]
            return any_of(branches)

        scores = np.full((len(self.data.test), len(self.data.matcher.labels)), -np.inf)
        for least in (0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 2.0):
            rules = [
                replace(rule, program=replace(rule.program, positive=widen(rule.program.positive, least)))
                for rule in self.data.matcher.rules
            ]
            found = Matcher(rules).predict(self.data.test_texts, single_label=self.row.options.single_label)
            scores[self.data.table(found)] = least
        return scores

    def tfidf_on_hits(self) -> np.ndarray:
        return self._classify(self.corpus.known > 0)

    def snorkel(self) -> np.ndarray:
        """Each rule is a labelling function. Where there are too many for Snorkel's memory, each label is."""
        from snorkel.labeling.model import LabelModel

        signals, count = self.corpus.signals, len(self.data.matcher.labels)
        by_rule = len(signals.rule_columns) <= MOST_FUNCTIONS
        votes = np.full((len(self.corpus.texts), len(signals.rule_columns) if by_rule else count), -1)
        for row, label, rule in signals.fired():
            votes[row, rule if by_rule else label] = label
        label_model = LabelModel(cardinality=count, verbose=False)
        label_model.fit(votes, n_epochs=100, seed=0, progress_bar=False)
        said = label_model.predict(votes)[:, None] == np.arange(count)
        return self._classify(np.where(self.corpus.labelled[:, None], self.corpus.truth > 0, said))

    def labels_alone(self) -> np.ndarray | None:
        """The student on the labels, with no rules: the tuned encoder, or n-grams if texts are long."""
        corpus, work = self.corpus, self.work
        if not corpus.labelled.any():
            return None
        lesson = Lesson.of(corpus, corpus.truth, 6.0 * corpus.labelled)
        return (
            self._tuned(lesson) if work.tuner else self._scores(fit_ngrams(work.table, work.matrix, lesson))
        )

    def undistilled_student(self) -> np.ndarray:
        """The student on hits and labels, with no teacher."""
        work, view = self.work, first_ngrams(self.work, NOBODY)
        if work.tuner is None:
            return self._scores(view)
        return self._tuned(hits_and_labels(self.corpus, view.margins(work.matrix), NOBODY))

    @cached_property
    def work(self) -> Workspace:
        return Workspace(self.corpus, self.network, self.row.options, self.stages)

    def _scores(self, view: NgramView) -> np.ndarray:
        return view.scores(ngrams_of(self.data.test_texts, self.network.encoder.markers), self._whole)

    def _tuned(self, lesson: Lesson) -> np.ndarray:
        assert self.work.tuner is not None
        pristine = self.work.tuner.weights()
        list(self.work.tune(lesson, self.stages.rng("peer")))
        scores = encoder_scores(self.network, self.network.encode(self.data.test_texts), self._whole)
        self.work.tuner.restore(pristine)
        return scores

    @property
    def _whole(self) -> list[list[tuple[int, int]]]:
        return [[(0, len(text))] for text in self.data.test_texts]

    def _classify(self, targets: np.ndarray) -> np.ndarray:
        """TF-IDF and logistic regression. Of single-label texts, those without a vote are left out."""
        is_chinese = HAN.search(self.corpus.texts[0])
        vectorizer = TfidfVectorizer(
            analyzer="char" if is_chinese else "word", ngram_range=(1, 2), min_df=2, sublinear_tf=True
        )
        rows = targets.any(1) | self.corpus.labelled | (not self.row.options.single_label)
        train, test = (
            vectorizer.fit_transform(self.corpus.texts)[rows],
            vectorizer.transform(self.data.test_texts),
        )
        classifier = LogisticRegression(C=3, class_weight="balanced", solver="liblinear", dual=True, tol=0.01)
        columns = [
            classifier.fit(train, own).decision_function(test)
            if own.any()
            else np.full(test.shape[0], -np.inf)
            for own in targets[rows].T
        ]
        return np.column_stack(columns)
