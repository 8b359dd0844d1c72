"""`LifebeltClassifier`: `train` as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from lifebelt.any_frame import as_pandas, is_frame
from lifebelt.api.model import Model, reporting
from lifebelt.api.training import train
from lifebelt.arguments import AnyPath, OptionalData
from lifebelt.model.errors import LifebeltError
from lifebelt.model.options import Options
from lifebelt.model.predictions import Predictions, predict
from lifebelt.model.records.fields import category_key
from lifebelt.model.records.names import free_names, squash
from lifebelt.model.reporter import Reporter
from lifebelt.model.values import Floats
from lifebelt.python_records import Several
from lifebelt.tables.cells import Cells, is_blank
from lifebelt.tables.dialect import Dialect
from lifebelt.tables.misfit import FitCheck, MisfitError
from lifebelt.tables.options import ReadingOptions
from lifebelt.tables.reading.frames import read_frame
from lifebelt.tables.records import RefusedRows, TableEncoder

_NESTED = "parameters__"


class _InvalidInput(LifebeltError, ValueError):
    """scikit-learn and its users expect a ValueError."""


@dataclass(kw_only=True, eq=False, repr=False)
class LifebeltClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier of two classes. Its parameters are those of `lifebelt.train`.

    An array's columns are named x0, x1 and so on. After `fit`, it has:

    classes_:  the two labels, sorted. The columns of `predict_proba` are in this order.
    positive_: the label that `beta` and `threshold` are about. It may be either of the two.
    model_:    the `lifebelt.Model`, to save, serve or explain.
    feature_importances_: its `importance()` for each column of X. One that is left out has 0.
    """

    like: Model | AnyPath | None = None
    positive: Any = None
    drop: Several | None = None
    types: Mapping[str, str] | None = None
    order: Mapping[str, Sequence[str | float]] | None = None
    missing: Several | None = None
    decimal: str | None = None
    dates: str | None = None
    group: str | None = None
    time: str | None = None
    true_rate: float | None = None
    increasing: Several | None = None
    decreasing: Several | None = None
    beta: float | None = None
    threshold: float | None = None
    flag_rate: float | None = None
    cost: str | None = None
    false_alarm_cost: float | None = None
    favourable: Any = None
    reasons: OptionalData = None
    seed: int | None = None
    tune: bool | None = None
    parameters: Mapping[str, bool | int | float | str] | None = None
    name: str | None = None

    def set_params(self, **params: Any) -> Self:
        """`parameters__NAME` sets one of LightGBM's parameters, and keeps the others."""
        nested = [name for name in params if name.startswith(_NESTED)]
        lightgbms = {name.removeprefix(_NESTED): params.pop(name) for name in nested}
        super().set_params(**params)
        if lightgbms:
            self.parameters = {**(self.parameters or {}), **lightgbms}
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rows, labels and weights are matched by position, and never by index."""
        try:
            self._fit(X, y, sample_weight)
        except BaseException:
            # scikit-learn takes any such attribute as a sign of a fit, even an earlier one's.
            for name in [each for each in vars(self) if each.endswith("_")]:
                delattr(self, name)
            raise
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> None:
        frame = self._frame(X, reset=True)
        sides, classes = _read_classes(y, len(frame))
        labels = _labels_for_training(classes)
        options = self.get_params()
        for name in ("positive", "favourable"):
            if options[name] is not None and options[name] in list(classes):
                options[name] = labels[list(classes).index(options[name])]

        columns = list(frame.columns)
        own_name = getattr(y, "name", None)
        wanted = own_name.strip() if isinstance(own_name, str) else ""
        [target] = free_names([wanted or "target"], columns, squash)
        frame[target] = pd.arrays.ArrowExtensionArray(pa.array(labels).take(sides))
        if sample_weight is not None:
            if self.true_rate is not None:
                raise _InvalidInput("true_rate sets the weights itself; give no sample_weight.")
            [weight] = free_names(["sample_weight"], frame.columns, squash)
            options["weight"] = weight
            frame[weight] = _one_for_each_row(sample_weight, "sample_weight", len(frame))
            if (frame[weight] == 0).all():
                raise _InvalidInput("Every sample_weight is zero, so no row is left to learn from.")
        try:
            self.model_ = train(frame, target=target, **options)
        except LifebeltError as error:
            raise _InvalidInput(str(error)) from None

        positive = category_key(self.model_._predictor.schema.positive)
        self._positive_place = list(map(category_key, labels)).index(positive)
        self._columns = columns
        self.classes_, self.positive_ = classes, classes[self._positive_place]
        sizes = dict(self.model_.importance().to_numpy())
        roles = map(self.model_._predictor.encoder.role_of, columns)
        self.feature_importances_ = np.array([sizes.get(role, 0.0) for role in roles])

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each of `classes_`. A row with a bad value raises."""
        with reporting() as reporter:
            positive = np.asarray(self._predictions(X, reporter).probability)
        both = [1 - positive, positive]
        return np.column_stack(both if self._positive_place else both[::-1])

    def predict(self, X: Any) -> NDArray[Any]:
        """`positive_` where its probability reaches the model's threshold, which is seldom 0.5."""
        with reporting() as reporter:
            outcomes = np.asarray(self._predictions(X, reporter).prediction)
        is_positive = outcomes == self.model_._predictor.schema.positive
        return self.classes_[np.where(is_positive, self._positive_place, 1 - self._positive_place)]

    def _predictions(self, X: Any, reporter: Reporter) -> Predictions:
        check_is_fitted(self, "model_")
        predictor = self.model_._predictor
        table = read_frame(self._frame(X, reset=False).set_axis(self._columns, axis="columns"))
        dialect = Dialect.of(ReadingOptions.among(self.get_params()))
        encoder = TableEncoder(predictor.encoder, dialect, reporter)
        encoder.look_at(table)
        batch = encoder.encode(table)
        fit = FitCheck(predictor.encoder, predictor.odd_shares(), reporter)
        try:
            fit.check(table)
            # A row with no value at all is answered, or one would spoil a whole cross-validation.
            encoder.check(table, batch)
        except (MisfitError, RefusedRows) as error:
            raise _InvalidInput(str(error)) from None
        fit.report_warnings(encoder.warnings, len(table))
        return predict(predictor, batch, Options(explain="none"))

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """A new frame, to which columns may be added.

        Also records or checks `n_features_in_` and `feature_names_in_`.
        """
        if is_frame(X):
            frame = as_pandas(X)
            validate_data(self, frame, reset=reset, skip_check_array=True)
            return frame.set_axis(list(map(str, frame.columns)), axis="columns")
        rows = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        validate_data(self, rows, reset=reset, skip_check_array=True)
        return pd.DataFrame(rows).add_prefix("x")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _one_for_each_row(given: Any, name: str, rows: int) -> Any:
    values = np.asarray(given)
    if values.shape != (rows,):
        raise _InvalidInput(f"X has {rows:,} rows, but {name} has the shape {values.shape}.")
    return values


def _read_classes(y: Any, rows: int) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Each row's place in the sorted classes, and those classes."""
    if y is None:
        raise _InvalidInput("fit requires y to be passed, but the target y is None.")
    # scikit-learn would turn pandas' nullable integers and booleans into floats.
    labels = _one_for_each_row(column_or_1d(np.asarray(y), warn=True), "y", rows)
    sides, classes = pd.factorize(labels, sort=True)
    if (sides < 0).any():
        raise _InvalidInput(f"y has no label at position {sides.argmin()}. Leave such rows out.")
    if len(classes) > 2:
        check_classification_targets(labels)
        raise _InvalidInput(
            f"Only binary classification is supported; y has {len(classes):,} classes."
        )
    if len(classes) < 2:
        raise _InvalidInput("y has only one class, or none. Training needs rows of two.")
    # scikit-learn's metrics refuse integers and booleans that are held as objects.
    return sides, np.asarray(pd.Series(classes).infer_objects())


def _labels_for_training(classes: NDArray[Any]) -> list[Any]:
    """The classes as a table holds them, or 0 and 1 if it would confuse them, as "a" and "A"."""
    cells = Cells.of_values(pd.Series(classes).tolist())
    labels = cells.values()
    if any(map(is_blank, labels)) or len(set(map(category_key, labels))) < 2:
        return [0, 1]
    return list(cells.to_arrow().to_pylist())
