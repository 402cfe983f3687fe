"""Other ways to get more from the same rules, texts and labels. Of nre they use only the exact matcher."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from benchmarks.rows import Dataset, Row
from nre.text.words import HAN

MOST_FUNCTIONS = 100


class Peers:
    """Each method returns the test texts' log-odds [texts, labels]."""

    def __init__(self, row: Row, data: Dataset, draw: int) -> None:
        self.data, self.single_label = data, row.options.single_label
        drawn = {item.text for item in row.drawn(data, draw)}
        self.labelled = np.array([text in drawn for text in data.train_texts])
        self.truth = data.table(data.train) & self.labelled[:, None]

    def labels_alone(self) -> np.ndarray:
        return self._classify(self.truth, self.labelled)

    def hits_and_labels(self) -> np.ndarray:
        hits = self.data.matcher.predict(self.data.train_texts, single_label=self.single_label)
        return self._learn_from(self.data.table(hits))

    def snorkel(self) -> np.ndarray:
        """Each rule is a labelling function. Where there are too many for Snorkel's memory, each label is."""
        from snorkel.labeling.model import LabelModel

        matcher, texts = self.data.matcher, self.data.train_texts
        columns, count = [matcher.labels.index(rule.label) for rule in matcher.rules], len(matcher.labels)
        by_rule = len(columns) <= MOST_FUNCTIONS
        votes = np.full((len(texts), len(columns) if by_rule else count), -1)
        for row, firings in enumerate(matcher.run(texts)):
            for rule in firings.fired:
                votes[row, rule if by_rule else columns[rule]] = columns[rule]
        label_model = LabelModel(cardinality=count, verbose=False)
        label_model.fit(votes, n_epochs=100, seed=0, progress_bar=False)
        return self._learn_from(label_model.predict(votes)[:, None] == np.arange(count))

    def _learn_from(self, votes: np.ndarray) -> np.ndarray:
        """A true label replaces a vote. Of single-label texts, those with neither are left out."""
        targets = np.where(self.labelled[:, None], self.truth, votes)
        return self._classify(targets, targets.any(1) | self.labelled | (not self.single_label))

    @cached_property
    def _features(self) -> tuple[csr_matrix, csr_matrix]:
        texts = self.data.train_texts
        analyzer = "char" if HAN.search(texts[0]) else "word"
        vectorizer = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), min_df=2, sublinear_tf=True)
        return vectorizer.fit_transform(texts), vectorizer.transform(self.data.test_texts)

    def _classify(self, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """TF-IDF and logistic regression, trained on these `rows` of the training texts."""
        train, test = self._features
        classifier = LogisticRegression(
            C=3, class_weight="balanced", solver="liblinear", dual=True, tol=0.01, random_state=0
        )
        columns = [
            classifier.fit(train[rows], own).decision_function(test)
            if own.any()
            else np.full(test.shape[0], -np.inf)
            for own in targets[rows].T
        ]
        return np.column_stack(columns)
