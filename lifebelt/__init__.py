"""Train a yes/no model, and get validated, explained predictions from it.

    model = lifebelt.train(frame, target="churned")
    scored = model.predict_frame(new_frame)

The names here are Lifebelt's whole public Python API. Its subpackages are internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lifebelt.api import Model, drift, evaluate, from_lightgbm, from_xgboost, load, train
    from lifebelt.api.classifier import LifebeltClassifier
    from lifebelt.client import Client, ServiceError
    from lifebelt.model.errors import LifebeltError, LifebeltWarning

__all__ = [
    "Client",
    "LifebeltClassifier",
    "LifebeltError",
    "LifebeltWarning",
    "Model",
    "ServiceError",
    "drift",
    "evaluate",
    "from_lightgbm",
    "from_xgboost",
    "load",
    "train",
]

_HOMES = {
    "Client": "lifebelt.client",
    "ServiceError": "lifebelt.client",
    "LifebeltClassifier": "lifebelt.api.classifier",
    "LifebeltError": "lifebelt.model.errors",
    "LifebeltWarning": "lifebelt.model.errors",
}


def __getattr__(name: str) -> Any:
    # Each is imported on first use, so that a server or a client loads only what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'lifebelt' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "lifebelt.api")), name)


def __dir__() -> list[str]:
    return __all__
