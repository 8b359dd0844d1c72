"""Finds the category that each of XGBoost's codes stands for."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import pandas as pd

from lifebelt.model.errors import LifebeltError
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.missing import MissingWords
from lifebelt.model.trees.fields import require
from lifebelt.model.wording import as_text, excerpt
from lifebelt.training.columns.column import TrainingColumn
from lifebelt.training.importing.source import refusing_damage
from lifebelt.training.importing.xgboost.reading import XGBoostModel
from lifebelt.training.importing.xgboost.trees import CODE_LIMIT

_ADVICE = (
    "Give the sample with the `category` dtype that the model was fitted on: as a pandas "
    "DataFrame to `lifebelt.from_xgboost`, or, for text, as one Parquet file."
)


def with_categories(
    model: XGBoostModel, samples: Sequence[TrainingColumn], data: object
) -> tuple[XGBoostModel, list[list[Any] | None]]:
    """The model with all its codes, and each column's list. `data` is the sample as given."""
    lists: list[list[Any] | None] = [None] * len(samples)
    codes = {}
    for place, used in model.codes.items():
        sample, encoder = samples[place], model.encoders.get(place)
        listed: list[Any] | None
        if encoder:
            with refusing_damage("The model's list of categories"):
                listed = _decoded(encoder, sample, data)
        else:
            listed = _of_dtype(sample, data) if model.may_be_recoded else None
        if listed is None:
            codes[place] = used | _own_codes(sample, model.may_be_recoded)
            continue
        _check(listed, used, sample, model)
        if not encoder:
            sample.warn(
                "is coded by the sample's dtype, since XGBoost before 3.1 saves no categories. "
                "That must list training's categories, in training's order"
            )
        lists[place], codes[place] = listed, set(range(len(listed)))
    return (model if codes == model.codes else model.translated(codes)), lists


def _decoded(encoder: Mapping[str, Any], sample: TrainingColumn, data: object) -> list[Any]:
    if "offsets" not in encoder:
        require(all(type(each) is int for each in encoder["values"]))
        return list(encoder["values"])
    joined, offsets = bytes(each % 256 for each in encoder["values"]), encoder["offsets"]
    require(offsets[0] == 0 and offsets == sorted(offsets) and offsets[-1] == len(joined))
    names = [joined[start:end].decode(errors="replace") for start, end in pairwise(offsets)]
    if joined.isascii():
        return names
    # From pandas, XGBoost counts characters as bytes. That garbles the names, and cuts off the
    # last ones, so they must come from the sample, and garble to the same.
    seen = _of_dtype(sample, data) or sorted(map(as_text, sample.present))
    if offsets == [0, *accumulate(map(len, seen))] and "".join(seen).encode().startswith(joined):
        return seen
    if all(name.isascii() or name in seen for name in names):
        return names
    raise LifebeltError(
        f"XGBoost did not save the categories of {excerpt(sample.name)} whole, since some are not "
        f"ASCII, and the sample's values do not complete them. {_ADVICE}"
    )


def _of_dtype(sample: TrainingColumn, data: Any) -> list[Any] | None:
    """A `Table` keeps neither the unused categories nor, unless they are ordered, their order."""
    if not sample.cells.is_declared_category:
        return None
    if str(data).lower().endswith(".parquet"):
        data = pd.read_parquet(data)
    if not isinstance(data, pd.DataFrame):
        return None
    dtypes = {str(name).strip(): dtype for name, dtype in data.dtypes.items()}
    dtype = dtypes.get(sample.name)
    return dtype.categories.tolist() if isinstance(dtype, pd.CategoricalDtype) else None


def _own_codes(sample: TrainingColumn, may_be_recoded: bool) -> set[int]:
    """Of a column whose numbers are the codes. If they run 0, 1, 2..., pandas' are the same."""
    keys = set(map(category_key, sample.present))
    if may_be_recoded and keys != set(map(str, range(len(keys)))):
        raise LifebeltError(
            f"The model does not list the categories of {excerpt(sample.name)}, since XGBoost "
            f"before 3.1 saves only their codes. {_ADVICE}"
        )
    return {int(key) for key in keys if key.isdecimal() and int(key) < CODE_LIMIT}


def _check(listed: list[Any], used: set[int], sample: TrainingColumn, model: XGBoostModel) -> None:
    name = excerpt(sample.name)
    if max(used, default=-1) >= len(listed):
        raise LifebeltError(
            f"The model splits {name} on more categories than are listed. {_ADVICE}"
        )
    if model.missing_words and any(each in MissingWords(model.missing_words) for each in listed):
        raise LifebeltError(
            f"The model's `missing`, {model.missing:g}, is also a category of {name}, where "
            "XGBoost does not read it as missing. Rename it, and fit the model again."
        )
