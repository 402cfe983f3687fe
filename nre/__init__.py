"""Neural Rule Engine: more recall from regex rules, with the reason for each label."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nre.api import fit, load, match, read_rules
    from nre.classifier import RuleClassifier
    from nre.data.texts import read_labelled, read_texts
    from nre.errors import NreError
    from nre.model.model import Model

__all__ = [
    "Model",
    "NreError",
    "RuleClassifier",
    "fit",
    "load",
    "match",
    "read_labelled",
    "read_rules",
    "read_texts",
]
__version__ = "0.4.0"

_HOMES = {
    "Model": "model.model",
    "NreError": "errors",
    "RuleClassifier": "classifier",
    "read_labelled": "data.texts",
    "read_texts": "data.texts",
}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that `import nre` does not wait for torch."""
    if name not in __all__:
        raise AttributeError(f"module 'nre' has no attribute {name!r}")
    return getattr(import_module(f"nre.{_HOMES.get(name, 'api')}"), name)
