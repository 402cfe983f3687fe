"""Fitting the teacher's weights, and each rule's confidence, to labelled texts."""

from dataclasses import replace

import numpy as np
from scipy import optimize, sparse, special

from nre.model.teacher import OPPOSING, SUPPORTING, Signals, Teacher

# Each weight's value without labels, and how far labels may easily move it.
RULE_PRIORS = {"exact": (2.5, 1.5), "soft": (1.0, 0.7), "contrary": (6.0, 1.5), "rival_rule": (1.0, 1.0)}
SECOND_NGRAMS = {"ngrams": (1.2, 1.0), "rival_ngrams": (-0.6, 0.7)}
VIEW_PRIORS = {
    frozenset({"encoder", "ngrams"}): {"encoder": (0.8, 0.25)} | SECOND_NGRAMS,
    frozenset({"vectors", "ngrams"}): {"vectors": (0.8, 0.25)} | SECOND_NGRAMS,
    frozenset({"ngrams"}): {"ngrams": (5.0, 2.0), "rival_ngrams": (-1.2, 1.0)},
    frozenset({"modules"}): {"modules": (1.0, 0.5)},
}
# The n-gram view has then heard the rules, and has put their mistakes right.
WORDS_LEAD = {
    "encoder": (0.2, 0.25),
    "vectors": (0.2, 0.25),
    "ngrams": (5.0, 2.0),
    "rival_ngrams": (-1.2, 1.0),
    "exact": (0.5, 1.0),
    "rival_rule": (0.2, 0.5),
}
BIAS_SPREAD, LABEL_BIAS_SPREAD, RULE_SPREAD = 2.0, 0.4, 0.7
FOLDS = 5

Priors = dict[str, tuple[float, float]]


def priors_for(signals: Signals, *, words_lead: bool = False) -> Priors:
    usual = VIEW_PRIORS.get(frozenset(signals.views) - {"rival_ngrams"}, {}) | RULE_PRIORS
    return {name: WORDS_LEAD.get(name, prior) for name, prior in usual.items()} if words_lead else usual


def prior_teacher(signals: Signals, priors: Priors) -> Teacher:
    weights = {name: mean for name, (mean, _) in priors.items()}
    return Teacher(weights, np.zeros(signals.vetoed.shape[1]), np.zeros(len(signals.rule_columns)))


def first_teacher(signals: Signals, hit_trust: np.ndarray) -> Teacher:
    """The teacher for distillation, when every labelled text has been trained on and none can judge it.

    A rule is as confident as the student agrees with it. The first n-gram view only echoes the hits, so
    beside an encoder it counts as far as the labels bear the hits out.
    """
    prior = prior_teacher(signals, priors_for(signals))
    trust = hit_trust[signals.hits.any(1)].mean() if signals.hits.any() else 1.0
    echoes = ("rival_rule", "ngrams", "rival_ngrams") if "encoder" in signals.views else ("rival_rule",)
    weights = prior.weights | {name: prior.weights[name] * trust for name in echoes} | {"exact": 0.0}
    opinion = special.expit(replace(prior, weights=weights).student_logits(signals))
    agreed, fired = np.zeros((2, len(signals.rule_columns)))
    for row, label, rule in signals.fired():
        agreed[rule] += opinion[row, label]
        fired[rule] += 1
    confidences = special.logit((agreed + 1 + 1.8 * trust) / (fired + 3))
    return Teacher(weights, prior.label_bias, (2 * confidences).clip(0, RULE_PRIORS["exact"][0]))


def fit_teacher(signals: Signals, truth: np.ndarray, priors: Priors) -> Teacher:
    """Logistic regression over (text, label) pairs, so the teacher's scores are probabilities."""
    (texts, labels), rules = truth.shape, len(signals.rule_columns)
    tables = signals.views | signals.truths
    shared = np.stack([tables[name] * (-1 if name in OPPOSING else 1) for name in priors], axis=-1)
    rows, columns, indices = np.array(list(signals.fired()), dtype=int).reshape(-1, 3).T
    blocks = [
        sparse.csr_array(shared.reshape(truth.size, -1)),
        sparse.csr_array(np.ones((truth.size, 1))),
        sparse.kron(np.ones((texts, 1)), sparse.eye_array(labels)),
        sparse.csr_array((np.ones(len(rows)), (rows * labels + columns, indices)), shape=(truth.size, rules)),
    ]
    open_pairs = ~signals.vetoed.ravel()
    design, targets = sparse.hstack(blocks, format="csr")[open_pairs], truth.ravel()[open_pairs]
    others = [(0, BIAS_SPREAD)] + [(0, LABEL_BIAS_SPREAD)] * labels + [(0, RULE_SPREAD)] * rules
    means, spreads = np.array([*priors.values(), *others]).T

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, drift = design @ weights, (weights - means) / spreads
        total = (np.logaddexp(0, logits) - targets * logits).sum() + drift @ drift / 2
        return total, design.T @ (special.expit(logits) - targets) + drift / spreads

    bounds = [(0 if name in SUPPORTING + OPPOSING else None, None) for name in priors]
    fitted = optimize.minimize(
        loss, means, jac=True, bounds=bounds + [(None, None)] * len(others), tol=1e-7
    ).x
    weights, bias, label_bias, shifts = np.split(fitted, np.cumsum([len(priors), 1, labels]))
    return Teacher(dict(zip(priors, weights.tolist(), strict=True)), bias + label_bias, shifts)


def cross_fitted_logits(signals: Signals, truth: np.ndarray, priors: Priors) -> np.ndarray:
    """Each text's logits from a teacher that was fitted without it."""
    logits, rows = np.zeros_like(truth), np.arange(len(truth))
    for fold in range(FOLDS):
        inside, outside = rows[rows % FOLDS == fold], rows[rows % FOLDS != fold]
        teacher = fit_teacher(signals.select(outside), truth[outside], priors)
        logits[inside] = teacher.logits(signals.select(inside))
    return logits
