"""Logic-rule distillation (Hu et al. 2016): rules as soft constraints on any torch network."""

from nre.distill import logic
from nre.distill.chain import Transitions, decode_chain, project_chain
from nre.distill.distiller import UNLABELLED, Distiller
from nre.distill.gibbs import Link, project_linked
from nre.distill.loss import distillation_loss, imitation_rate
from nre.distill.teacher import project

__all__ = [
    "UNLABELLED",
    "Distiller",
    "Link",
    "Transitions",
    "decode_chain",
    "distillation_loss",
    "imitation_rate",
    "logic",
    "project",
    "project_chain",
    "project_linked",
]
