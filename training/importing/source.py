"""Reads a LightGBM model, checking every line of its text: damaged text crashes LightGBM."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import lightgbm
import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.trees.fields import require
from lifebelt.model.trees.parse import Tree, read_trees, settings_in

_OBJECTIVES = ("binary", "cross_entropy", "custom")
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_PARAMETER = re.compile(r"^\[(\w+): (.*)\]$", re.MULTILINE)


@dataclass(frozen=True)
class UsersBooster:
    text: str  # the checked trees, under a header of our own with generic column names
    trees: tuple[Tree, ...]
    names: list[str]
    infos: list[str]  # by column: a range "[min:max]", category codes "0:2:1", or "none"
    objective: str
    parameters: dict[str, str]
    pandas_categories: list[list[Any]]  # of each `category` column, in order, without names
    library: str = "LightGBM"
    init_score: float = 0.0  # the raw score before any tree, if the model records it
    missing_words: tuple[str, ...] = ()  # the numbers that it reads as missing values
    # Only when it was given as an object, and not as a file:
    live: lightgbm.Booster | None = None
    classes: tuple[Any, ...] = ()  # an estimator's: the negative outcome, then the positive
    has_class_weights: bool = False


def read_live(model: lightgbm.Booster | lightgbm.LGBMModel) -> UsersBooster:
    if isinstance(model, lightgbm.Booster):
        return replace(read_booster(model.model_to_string(), "The booster"), live=model)
    if not model.__sklearn_is_fitted__():
        raise LifebeltError("The estimator is not fitted yet. Call its `fit` first.")
    classes = model.classes_.tolist() if isinstance(model, lightgbm.LGBMClassifier) else ()
    return replace(
        read_booster(model.booster_.model_to_string(), "The estimator"),
        live=model.booster_,
        classes=tuple(classes),
        has_class_weights=model.class_weight is not None,
    )


def read_booster(text: str, source: str) -> UsersBooster:
    """`source` names the model in errors."""
    with refusing_damage(source):
        return _read(re.sub("\r+\n?", "\n", text), source)


@contextmanager
def refusing_damage(source: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        message = f"{source} is cut short or damaged. Copy it again, or save it again."
        raise LifebeltError(message) from error


def under_own_header(trees: str, sizes: Sequence[int], columns: int) -> str:
    """A whole text model, with generic column names."""
    header = (
        "tree",
        "version=v4",
        "num_class=1",
        "num_tree_per_iteration=1",
        "label_index=0",
        f"max_feature_idx={columns - 1}",
        "feature_names=" + " ".join(f"Column_{place}" for place in range(columns)),
        "feature_infos=" + " ".join(["none"] * columns),
        "tree_sizes=" + " ".join(map(str, sizes)),
    )
    return "\n".join(header) + "\n\n" + trees + "end of trees\n"


def _read(text: str, source: str) -> UsersBooster:
    body, tail = text.split("end of trees\n")
    head = body.partition("\nTree=")[0]
    header = settings_in(head)
    _refuse_other_kinds(header, head, body, source)
    names, infos = header["feature_names"].split(" "), header["feature_infos"].split(" ")
    if not len(names) == len(infos) == int(header["max_feature_idx"]) + 1:
        raise ValueError("the columns do not add up")

    sizes = [int(size) for size in header["tree_sizes"].split()]
    checked = under_own_header(body[len(head) + 1 :], sizes, len(names))
    # A file that ends early may have lost its categories, and then codes would be misread.
    _, rest = tail.split("end of parameters")
    _, marker, categories = rest.partition("pandas_categorical:")
    if rest.strip() and not marker:
        raise ValueError("the last line is cut short")
    lists = list(map(list, json.loads(categories) or ())) if marker else []
    if not all(isinstance(each, str | int | float) for listed in lists for each in listed):
        raise LifebeltError(
            f"{source} has categories that are not text, numbers or booleans, such as tuples. "
            "Convert them with `astype(str)`, and fit the model again."
        )
    require(all(len(set(listed)) == len(listed) for listed in lists))
    parameters = dict(_PARAMETER.findall(tail))
    require(0 < float(parameters.get("scale_pos_weight", 1)) < np.inf)
    return UsersBooster(
        text=checked,
        trees=read_trees(checked, len(names)),
        names=names,
        infos=infos,
        objective=header.get("objective", "custom").split()[0],
        parameters=parameters,
        pandas_categories=lists,
    )


def _refuse_other_kinds(header: dict[str, str], head: str, body: str, source: str) -> None:
    objective, *options = header.get("objective", "custom").split()
    sigmoids = [float(each.partition(":")[2]) for each in options if each.startswith("sigmoid:")]
    if int(header["num_class"]) != 1 or int(header["num_tree_per_iteration"]) != 1:
        kind = "is a multiclass model"
    elif objective not in _OBJECTIVES:
        kind = f"has the objective {objective[:40]!r}, which gives no probability of an outcome"
    elif "average_output" in head.split("\n"):
        kind = "is a random forest"
    elif "\nis_linear=1\n" in body:
        kind = "has linear trees"
    elif sigmoids not in ([], [1]):
        kind = f"has a sigmoid of {sigmoids[0]:g}, not 1"
    else:
        return
    raise LifebeltError(
        f"{source} {kind}. Lifebelt serves yes/no models of ordinary boosted trees, with the "
        "binary, cross_entropy or a custom objective."
    )
