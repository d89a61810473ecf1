"""What the regressor and the classifier share."""

import json
import warnings
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from opticom import _native, _settings, _shap
from opticom._explanation import Explanation
from opticom._frames import Data, Floats, Source, add_labels, add_numbers, numbers, target_columns
from opticom._layout import Columns, Layout, numbered, unused
from opticom._progress import Progress

Self = TypeVar("Self", bound="Estimator")
_Path: TypeAlias = str | PathLike[str]

# How the notes on coded targets, too few groups or rows and truncated weights begin. Others are for the summary.
_WARNINGS = ("the target ", "the rows have only ", "a few rows would ", "one row ")


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A subclass has the parameters, and says how y is read."""

    @abstractmethod
    def _add_targets(self, frame: _native.Frame, y: Any, names: list[str]) -> str | None:
        """Add y's columns under these names. Return the type of its labels, if it holds classes."""

    @abstractmethod
    def _has_target(self, y: Any) -> Any:
        """For each row, whether a fit can learn from it."""

    def _fit(self: Self, X: Data, *columns: ArrayLike | None, eval_set: Sequence[Any] | None) -> Self:
        frame, roles, inputs = self._training_frame(X, *columns)
        valid = None if eval_set is None else self._validation_frame(eval_set, roles, inputs)
        settings = _settings.settings(vars(self), inputs.names)
        with Progress() if self.verbose else nullcontext() as progress:
            model, interruption = _native.fit(frame, valid, roles, settings, self._threads(), progress)
            self._adopt(model, inputs)
            if interruption:
                raise interruption
        for message in remarks(self.report_):
            warnings.warn(message, stacklevel=3)
        return self

    def _outputs(self, X: Data, exposure: ArrayLike | None = None) -> Floats:
        frame = self._frame(X, exposure=exposure)
        return self._model.outputs(frame, self._threads())[0]

    def count_outside(self, X: Data) -> int:
        """The number of rows with an input outside its training range."""
        frame = self._frame(X)
        return self._model.outputs(frame, self._threads())[1]

    def gradient(self, X: Data, exposure: ArrayLike | None = None) -> Floats:
        """The derivative of each row's prediction or log-odds by each of `input_names_`, in the data's own units.

        It is 0 for a label and for a missing value, and per second for a date. Several targets, or more than two
        classes, add a last axis.
        """
        frame = self._frame(X, exposure=exposure)
        return self._stacked(self._model.gradients(frame, self._threads()), extra=0)

    def contributions(self, X: Data, exposure: ArrayLike | None = None) -> Floats:
        """What each of `input_names_` adds to each row's prediction or log-odds, and in one last column the baseline.

        Each row sums to its prediction. The baseline is the weighted mean prediction on the training rows. Several
        targets, or more than two classes, add a last axis.
        """
        frame = self._frame(X, exposure=exposure)
        return self._stacked(self._model.contributions(frame, self._threads()), extra=1)

    def shap_explanation(self, X: Data, exposure: ArrayLike | None = None) -> Any:
        """The `contributions` as a `shap.Explanation`, which `shap.plots` take as it is. This needs the package shap.

        Several targets, or more than two classes, add a last axis.
        """
        frame, threads = self._frame(X, exposure=exposure), self._threads()
        heads = self._model.contributions(frame, threads)
        heads = [heads[self._model.lead()]] if "quantiles" in self.report_ else heads
        outputs = list(self.report_.get("targets", map(str, getattr(self, "classes_", ()))))
        return _shap.explanation(heads, outputs, self.report_["inputs"], *self._model.cells(frame, threads))

    def _stacked(self, heads: list[Floats], extra: int) -> Floats:
        if len(heads) == 1 or "quantiles" in self.report_:
            return self._layout.spread(heads[self._model.lead()], extra)
        return np.stack([self._layout.spread(head, extra) for head in heads], axis=-1)

    def explain(
        self,
        X: Data | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
        rows: Sequence[int] | None = None,
        random_state: int = 0,
    ) -> Explanation:
        """What the model has learned: importances, effects, Sobol indices and interactions.

        A notebook shows the result as a report. With X the importances are measured on its rows, and with y as well
        the report shows the errors there. Each of those rows counts by its `sample_weight`. `rows` are the positions in
        X of those that get a waterfall, in place of the worst predicted. The report counts rows from 1.
        """
        if X is None and y is not None:
            raise ValueError("y needs the X that it belongs to")
        if X is None and sample_weight is not None:
            raise ValueError("sample_weight needs the X that it belongs to")
        frame, weights = None if X is None else self._frame(X, y, exposure), None
        count = 0 if frame is None else frame.rows or 0
        if rows is not None and not all(0 <= row < count for row in rows):
            raise ValueError(f"rows must be positions in X, which has {count} rows")
        if frame is not None and sample_weight is not None:
            weights = numbers("sample_weight", _each_row(sample_weight, frame))
        seed, threads = _settings.seed(random_state), self._threads()
        data, html = self._fitted()._model.explain(frame, weights, None if rows is None else list(rows), seed, threads)
        return Explanation(json.loads(data), html, self.report_["inputs"])

    def summary(self) -> str:
        """What `opticom fit` prints: how each column was read, the expected error and what mattered."""
        return self._fitted()._model.summary()

    def save(self, path: _Path) -> None:
        """Write the model file, which `opticom.load` and the command read. Unlike a pickle, it holds no code."""
        _native.write_file(path, self._fitted()._model.encode())

    @overload
    def export(
        self, path: _Path | None = ..., *, to: Literal["c", "json"] = ..., name: str = ..., float: bool = ...
    ) -> str: ...

    @overload
    def export(self, path: _Path | None = ..., *, to: Literal["onnx"]) -> bytes: ...

    def export(
        self, path: _Path | None = None, *, to: str = "c", name: str = "opticom", float: bool = False
    ) -> str | bytes:
        """Return the model as one C99 file, as JSON or as the bytes of ONNX, and write that to `path` if there is one.

        The C file has `double <name>_predict(const double *x)`, with x in the order of `report_["inputs"]`.
        With `float`, it is in single precision throughout. ONNX takes a matrix of such rows.
        """
        if float and to != "c":
            raise ValueError('float belongs to to="c"')
        if to not in ("c", "json", "onnx"):
            raise ValueError(f'to must be "c", "json" or "onnx", not {to!r}')
        model, threads = self._fitted()._model, self._threads()
        content: str | bytes
        if to == "onnx":
            content = model.export_onnx(threads)
        else:
            content = model.export_c(name, float, threads) if to == "c" else model.export_json(threads)
        if path is not None:
            _native.write_file(path, content if isinstance(content, bytes) else content.encode())
        return content

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _threads(self) -> int:
        return _settings.threads(self.n_jobs)

    def _fitted(self: Self) -> Self:
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        return self

    def _frame(self, X: Data, y: ArrayLike | None = None, exposure: ArrayLike | None = None) -> _native.Frame:
        frame = self._fitted()._layout.frame(X, type(self).__name__)
        if y is not None:
            targets = list(self.report_.get("targets", [self._layout.target]))
            frame.rename([unused(name, targets) for name in frame.names])
            self._add_targets(frame, y, targets)
        if exposure is not None:
            if (column := self.report_.get("exposure")) is None:
                raise ValueError("this model was fitted without an exposure")
            frame.rename([unused(name, [column]) for name in frame.names])
            add_numbers(frame, column, _each_row(exposure, frame))
        return frame

    def _training_frame(
        self,
        X: Data,
        y: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> tuple[_native.Frame, "_native.Roles", Columns]:
        """All arguments of a fit as one table, the roles of its columns, and those from X."""
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        source = Source(X)
        columns = source.names or numbered(source.width)
        categorical = _settings.column_names("categorical", self.categorical, columns)
        frame = source.frame(columns, categorical)
        if not frame.rows or not columns:
            raise ValueError(f"X has {frame.rows} rows and {len(columns)} columns; a fit needs at least one of each")
        roles: _native.Roles = {
            "targets": _target_names(y, columns),
            "label_type": None,
            "exposure": None,
            "weights": None,
            "group": None,
            "categorical": categorical,
            "numeric": _settings.column_names("numeric", self.numeric, columns),
            "lags": _settings.lag_ranges(self.lags),
        }
        if getattr(y, "name", None) in (source.names or ()) and _is_same_column(X, y):
            raise ValueError(f"X holds the target {getattr(y, 'name', '')!r} itself; drop that column from X")
        roles["label_type"] = self._add_targets(frame, y, roles["targets"])
        if exposure is not None:
            roles["exposure"] = name = _free_name(exposure, "exposure", frame.names)
            add_numbers(frame, name, _each_row(exposure, frame))
        if weights is not None:
            roles["weights"] = name = unused("sample_weight", frame.names)
            add_numbers(frame, name, _each_row(weights, frame))
        if groups is not None:
            roles["group"] = name = _free_name(groups, "groups", frame.names)
            add_labels(frame, name, groups)
        return frame, roles, Columns(columns, source.names is not None)

    def _validation_frame(
        self, eval_set: Sequence[Any], roles: "_native.Roles", inputs: Columns
    ) -> tuple[_native.Frame, str | None]:
        """The rows under the names of training, and the name of their weights."""
        if isinstance(eval_set, list) and len(eval_set) == 1:
            eval_set = eval_set[0]
        if not isinstance(eval_set, tuple | list) or not 2 <= len(eval_set) <= 4 or isinstance(eval_set[0], tuple):
            raise ValueError("eval_set must be one tuple (X, y), or (X, y, sample_weight, exposure)")
        X, y, weights, exposure = (*eval_set, None, None)[:4]
        if (exposure is None) != (roles["exposure"] is None):
            raise ValueError("a fit with an exposure, and no other, takes eval_set=(X, y, sample_weight, exposure)")
        source = Source(X)
        names = source.names if inputs.are_named and source.names else inputs.names
        if source.width != len(names):
            raise ValueError(f"eval_set has {source.width} columns, but X has {len(names)}")
        taken = [name for name in (*roles["targets"], roles["exposure"]) if name]
        frame = source.frame([unused(name, taken) for name in names], roles["categorical"])
        self._add_targets(frame, y, roles["targets"])
        if roles["exposure"] and exposure is not None:
            add_numbers(frame, roles["exposure"], _each_row(exposure, frame))
        if weights is None:
            return frame, None
        add_numbers(frame, name := unused("sample_weight", frame.names), _each_row(weights, frame))
        return frame, name

    def _adopt(self: Self, model: _native.Model, columns: Columns | None = None) -> Self:
        """Become the fitted estimator of a model, whose X had these columns."""
        if columns and columns.are_named and columns.names == numbered(len(columns.names)):
            model = model.with_own_names()
        self.report_: dict[str, Any] = json.loads(model.report())
        self._model, self._layout = model, Layout(model, self.report_, columns.names if columns else None)
        self.n_features_in_ = len(self._layout.columns)
        if self._layout.is_named:
            self.feature_names_in_ = np.array(self._layout.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self.input_names_ = list(self._layout.outputs)
        self.feature_importances_ = self._layout.spread(np.array(self.report_["importances"], dtype=np.float64))
        self.estimated_loss_: float | None = self.report_["estimated_loss"]
        return self


def _free_name(values: object, default: str, taken: list[str]) -> str:
    name = getattr(values, "name", None)
    return unused(name if isinstance(name, str) and name.strip() else default, taken)


def _target_names(y: Any, taken: list[str]) -> list[str]:
    """One for each column of y."""
    columns = target_columns(y)
    names: list[str] = []
    for position, column in enumerate(columns):
        names.append(_free_name(column, f"y{position}" if len(columns) > 1 else "y", taken + names))
    return names


def _each_row(values: ArrayLike, frame: _native.Frame) -> ArrayLike:
    """One number stands for all rows."""
    is_one = np.isscalar(values) or getattr(values, "ndim", None) == 0
    return np.full(frame.rows or 0, values) if is_one else values


def _is_same_column(X: Any, y: Any) -> bool:
    return bool(np.array_equal(X[y.name], y))


def remarks(report: dict[str, Any]) -> list[str]:
    """What a fit left out or could not honour, which the command would show in its summary."""
    remarks = [
        f"column {column['name']!r} is not an input: {column['reason']}; `categorical` or `numeric` can keep it"
        for column in report["skipped_columns"]
    ]
    if report["rows_without_target"]:
        remarks.append(f"rows without a target were dropped: {report['rows_without_target']}")
    return remarks + [note for note in report["notes"] if report["adaptive"] and note.startswith(_WARNINGS)]
