"""Reads XGBoost's JSON model, and refuses what cannot be translated exactly."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lifebelt.model.errors import LifebeltError
from lifebelt.model.reporter import Reporter
from lifebelt.model.trees.fields import require
from lifebelt.model.trees.parse import ZERO, read_trees
from lifebelt.model.wording import as_text, excerpt
from lifebelt.training.importing.source import UsersBooster, refusing_damage, under_own_header
from lifebelt.training.importing.xgboost.trees import (
    JsonTree,
    category_sets,
    split_nodes,
    tree_blocks,
)

_OBJECTIVES = ("binary:logistic", "reg:logistic")


@dataclass(frozen=True, kw_only=True)
class XGBoostModel(UsersBooster):
    version: list[int]  # of the XGBoost that saved it
    document: Mapping[str, Any]  # as XGBoost saved it
    rounds: int  # of boosting, up to the best
    json_trees: Sequence[JsonTree]  # of those rounds
    missing: float  # the number that it reads as a missing value, besides NaN
    is_missing_known: bool  # or else NaN is only assumed
    codes: Mapping[int, set[int]]  # by categorical column: those known so far
    encoders: Mapping[int, Mapping[str, Any]]  # by categorical column, if the file has its values
    may_be_recoded: bool  # whether pandas may have coded the categories, with no trace in the file

    def translated(self, codes: Mapping[int, set[int]]) -> "XGBoostModel":
        """With LightGBM's text, given every code of each categorical column."""
        blocks = tree_blocks(self.json_trees, codes, self.missing)
        text = under_own_header("".join(blocks), list(map(len, blocks)), len(self.names))
        infos = [":".join(map(str, codes.get(place, ()))) for place in range(len(self.names))]
        trees = read_trees(text, len(self.names))
        return replace(self, text=text, trees=trees, infos=infos, codes=codes)


def read_live(model: Any, missing: float | None, reporter: Reporter) -> XGBoostModel:
    """`model` is an estimator or a `Booster`."""
    source = "The booster"
    if hasattr(model, "get_booster"):
        if not model.__sklearn_is_fitted__():
            raise LifebeltError("The estimator is not fitted yet. Call its `fit` first.")
        missing = model.missing if missing is None else missing
        model, source = model.get_booster(), "The estimator"
    read = read_document(json.loads(model.save_raw("json")), source, missing, reporter)
    # Only the object knows its constraints, as "(1,0,-1)". No saved model has them.
    settings = json.loads(model.save_config())["learner"]["gradient_booster"]
    given = settings.get("tree_train_param", {}).get("monotone_constraints", "")
    constraints = ",".join(re.findall(r"-?\d", given))
    return replace(read, parameters=read.parameters | {"monotone_constraints": constraints})


def read_document(
    document: Mapping[str, Any], source: str, missing: float | None, reporter: Reporter
) -> XGBoostModel:
    """`source` names the model in errors."""
    with refusing_damage(source):
        _refuse_other_kinds(document["learner"], source)
        model = _read(document, missing, reporter)
        _refuse_tiny_thresholds(model, source)
        return model.translated(model.codes)


def _read(document: Mapping[str, Any], missing: float | None, reporter: Reporter) -> XGBoostModel:
    learner = document["learner"]
    forest, settings = learner["gradient_booster"]["model"], learner["learner_model_param"]
    attributes, columns = learner.get("attributes", {}), int(settings["num_feature"])
    given_names = learner.get("feature_names")
    names = given_names or [f"Column_{place}" for place in range(columns)]
    require(len(names) == columns and all(isinstance(name, str) for name in names))
    if missing is None:  # only XGBoost 1 saves an estimator's
        missing = json.loads(attributes.get("scikit_learn", "{}")).get("missing")
    is_missing_known, missing = missing is not None, math.nan if missing is None else float(missing)

    shape = forest["gbtree_model_param"]
    require(len(forest["trees"]) == int(shape["num_trees"]))
    per_round = int(shape.get("num_parallel_tree", 1))
    all_rounds = len(forest["trees"]) // per_round
    rounds = min(int(attributes.get("best_iteration", all_rounds)) + 1, all_rounds)
    require(rounds > 0)
    if rounds < all_rounds:
        reporter.note(
            f"Early stopping chose the first {rounds:,} of {all_rounds:,} rounds, so only those "
            "are used, as in `predict_proba`. To use all, save the model after "
            "`booster.set_attr(best_iteration=None)`."
        )
    trees = forest["trees"][: rounds * per_round]

    kinds = learner.get("feature_types", ())
    codes: dict[int, set[int]] = {place: set() for place, kind in enumerate(kinds) if kind == "c"}
    for tree in trees:
        sets = category_sets(tree)
        for node in sets.keys() & split_nodes(tree):
            codes.setdefault(tree["split_indices"][node], set()).update(sets[node])
    require(all(0 <= place < columns for place in codes))
    encoders = forest.get("cats", {}).get("enc", ())

    base_score = float(settings["base_score"].strip("[]"))  # a list since XGBoost 3.1
    objective = learner["objective"]
    weight = objective.get("reg_loss_param", {}).get("scale_pos_weight", "1")
    require(0 < float(weight) < math.inf)
    return XGBoostModel(
        library="XGBoost",
        text="",
        trees=(),
        names=names,
        infos=[],
        objective="binary",
        parameters={"objective": objective["name"], "scale_pos_weight": weight},
        pandas_categories=[],
        init_score=math.log(np.float32(base_score)) - math.log1p(-np.float32(base_score)),
        missing_words=_missing_words(missing),
        version=[int(part) for part in document["version"]],
        document=document,
        rounds=rounds,
        json_trees=trees,
        missing=missing,
        is_missing_known=is_missing_known,
        codes=codes,
        encoders={
            place: encoders[place] for place in codes if encoders and encoders[place]["values"]
        },
        may_be_recoded=bool(given_names) and not encoders,
    )


def _missing_words(missing: float) -> tuple[str, ...]:
    """The schema blanks the number at every door. The trees can do so themselves for 0."""
    if math.isnan(missing) or missing == 0:
        return ()
    if missing == 1 or abs(missing) > float(np.finfo(np.float32).max):  # true is 1 too
        raise LifebeltError(f"A model whose `missing` is {missing:g} cannot be imported.")
    return tuple(dict.fromkeys(map(as_text, (missing, float(np.float32(missing))))))


def _refuse_other_kinds(learner: Mapping[str, Any], source: str) -> None:
    settings, booster = learner["learner_model_param"], learner["gradient_booster"]
    objective = learner["objective"]["name"]
    if booster["name"] != "gbtree":
        kind = f"has the booster {excerpt(booster['name'])}"
    elif "weight_drop" in booster or "weight_drop" in booster["model"]:
        kind = "has dart's dropout"
    elif int(settings["num_class"]) > 1:
        kind = "is a multiclass model"
    elif int(settings.get("num_target", 1)) > 1:
        kind = "has several targets, or vector leaves"
    elif objective not in _OBJECTIVES:
        kind = f"has the objective {excerpt(objective)}"
    elif not booster["model"]["trees"]:
        kind = "has no trees"
    else:
        return
    raise LifebeltError(
        f"{source} {kind}. Lifebelt serves XGBoost's yes/no models of one target, with the gbtree "
        f"booster and the objective {' or '.join(_OBJECTIVES)}."
    )


def _refuse_tiny_thresholds(model: XGBoostModel, source: str) -> None:
    for tree in model.json_trees:
        for node in split_nodes(tree):
            column, threshold = tree["split_indices"][node], tree["split_conditions"][node]
            if column not in model.codes and 0 < abs(threshold) <= ZERO:
                raise LifebeltError(
                    f"{source} splits {excerpt(model.names[column])} at {threshold:g}, but "
                    f"Lifebelt reads any magnitude up to {ZERO:.0e} as 0. Rescale that column, "
                    "as with a logarithm, and fit the model again."
                )
