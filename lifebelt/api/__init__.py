"""The Python API. Each call imports its own libraries, so that `load` and `predict` stay light."""

from lifebelt.api.importing import from_lightgbm, from_xgboost
from lifebelt.api.model import Model, load
from lifebelt.api.training import train
from lifebelt.api.watching import drift, evaluate

__all__ = ["Model", "drift", "evaluate", "from_lightgbm", "from_xgboost", "load", "train"]
