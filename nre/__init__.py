"""Neural Rule Engine: more recall from regex rules, with the reason for each label."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nre.api import fit, load, match
    from nre.classifier import RuleClassifier
    from nre.data.rule_files import read_rules
    from nre.errors import NreError
    from nre.model.model import Model

__all__ = ["Model", "NreError", "RuleClassifier", "fit", "load", "match", "read_rules"]
__version__ = "0.3.0"

_HOMES = {
    "Model": "model.model",
    "NreError": "errors",
    "RuleClassifier": "classifier",
    "read_rules": "data.rule_files",
}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that `import nre` does not wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module 'nre' has no attribute {name!r}")
    return getattr(import_module(f"nre.{_HOMES.get(name, 'api')}"), name)
