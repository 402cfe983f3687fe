"""The teacher's targets for unlabelled texts: a student's opinion, projected onto the rules."""

import numpy as np
from scipy.special import expit

from nre.model.soft_matching import open_to_student
from nre.training.modules.stages import soft_signals
from nre.training.student.teacher_fitting import first_teacher
from nre.training.workspace import Workspace

# A soft match moves a verdict by little, so the modules are asked only where the student is in doubt.
DOUBT = 1.5
# A student learns more from a firm answer, but the small net of a fast model more from a true one.
SHARPNESS = 1.5


class Teaching:
    """Remembers the modules' answers, which are the same for every student."""

    def __init__(self, work: Workspace) -> None:
        self.work = work
        self.answers = work.corpus.signals.select(work.rows)
        self.asked = np.zeros_like(self.answers.vetoed)

    def targets(self, rows: np.ndarray, views: dict[str, np.ndarray]) -> np.ndarray:
        """[texts, labels] from the views' scores of `rows`; NaN for other texts."""
        work, corpus = self.work, self.work.corpus
        signals = corpus.signals.select(rows)
        for name, scores in views.items():
            signals.add_view(name, scores)
        teacher = first_teacher(signals, corpus.hit_trust[rows])
        if not work.options.fast:
            opinion, wanted = teacher.student_logits(signals), np.zeros_like(self.asked)
            wanted[rows] = open_to_student(opinion, signals) & (np.abs(opinion) < DOUBT)
            soft_signals(work, work.network.tuned, work.rows, self.answers, wanted & ~self.asked)
            self.asked |= wanted
            signals.truths |= {x: (self.answers.truths[x] * wanted)[rows] for x in ("soft", "contrary")}
        targets = np.full(corpus.truth.shape, np.nan, dtype=np.float32)
        sharpness = 1 if work.options.fast and work.tuner else SHARPNESS
        targets[rows] = expit(sharpness * teacher.logits(signals))
        if work.options.single_label and corpus.is_measured and corpus.truth[corpus.labelled].any(1).all():
            # Every text has a label, so doubt between two labels is no vote for none.
            targets /= targets.sum(1, keepdims=True).clip(1e-9)
        # Without labels, the hits are the truth.
        return targets if corpus.is_measured else np.maximum(targets, corpus.signals.hits)
