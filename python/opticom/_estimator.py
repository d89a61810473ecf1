"""The scikit-learn estimator."""

import json
import warnings
from collections.abc import Iterable
from contextlib import nullcontext
from os import PathLike
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from opticom import _native, _settings
from opticom._explanation import Explanation
from opticom._frames import Data, Floats, Source, add_labels, add_numbers, is_row, numbers
from opticom._layout import Columns, Layout, numbered, unused
from opticom._progress import Progress

# How the notes on coded targets, too few groups or rows and truncated weights begin. Others are for the summary.
_WARNINGS = ("the target ", "the rows have only ", "a few rows would ", "one row ")


class OpticomRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Regression on sparse grids. The defaults need no tuning, and the inputs no scaling, encoding or imputing.

    X may be an array, or a frame of pandas, Polars or Arrow with numbers, flags, text, categories and dates.
    A frame's columns are found by name, so at prediction their order does not matter and others are ignored.

    Parameters
    ----------
    method : {"adaptive", "opticom", "classical"}, optional
        "opticom" and "classical" are the two methods of Garcke (2006). Left unset, it is "adaptive", or "opticom"
        once `level`, `reg_lambda` or `basis` is given.
    effort : {"fast", "default", "thorough"}, default="default"
        How long the adaptive method searches.
    level : int, optional
        The paper's level n. Left unset, it is chosen on held-out rows.
    reg_lambda : float, optional
        The weight λ of the paper's smoothness term. Left unset, it is chosen on held-out rows.
    basis : {"simplicial", "multilinear"}, optional
        The basis of the paper's methods. Left unset, it is simplicial.
    categorical : list of str or int, or a mask, optional
        Columns whose numbers are labels. Text and category columns need no mention.
    numeric : list of str or int, or a mask, optional
        Columns to read as numbers, even if they look like labels or identifiers.
    ordered : bool, default=False
        Whether neighbouring rows are related, as in a time series, and so belong in one fold.
    independent : bool, default=False
        Whether new rows will be drawn just as these were. Otherwise a table in time order is validated forward,
        replicates share a fold, and a factorial design is judged between its levels.
    missing_targets : list of float, optional
        The values of y that mean "missing"; an empty list keeps all. Left unset, codes such as -999 are found.
    lags : int or str, optional
        Adds earlier rows of the inputs and the target as inputs: 3 for up to three rows back, or "y:1-2,u:0-4".
    extrapolate : {"hold", "linear"}, optional
        Outside the training range, hold the edge value or continue the trend. Left unset, it is held, unless held-out
        rows show that this would spoil a model of many inputs.
    time_limit : float, optional
        Ends the search after this many seconds, and keeps the best model so far.
    max_size : int, optional
        The largest model file, in bytes, that the adaptive method may produce.
    n_jobs : int, optional
        The number of threads; results do not depend on it. -1 is all cores, and so is None, unless OMP_NUM_THREADS
        is set, as it is in joblib's workers.
    random_state : int, RandomState or None, default=0
        The seed of every random choice. A number gives the same model as the command's `--seed`.
    verbose : bool, default=False
        Whether a fit shows its progress on standard error.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of str
        Their names, if X had any.
    input_names_ : list of str
        What importances, gradients and contributions refer to: the columns of X, or with `lags` each lagged input.
    feature_importances_ : ndarray of float
        Each input's share of what the model explains. They sum to 1, or are all 0.
    estimated_rmse_ : float or None
        The error to expect on new rows, measured on rows that took part in no choice.
    report_ : dict
        What `opticom fit --json` prints.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> X, y = make_friedman1(2000, noise=1.0, random_state=0)
    >>> model = OpticomRegressor().fit(X[:1500], y[:1500])
    >>> bool(model.score(X[1500:], y[1500:]) > 0.9)
    True
    """

    def __init__(
        self,
        *,
        method: Literal["adaptive", "opticom", "classical"] | None = None,
        effort: Literal["fast", "default", "thorough"] = "default",
        level: int | None = None,
        reg_lambda: float | None = None,
        basis: Literal["simplicial", "multilinear"] | None = None,
        categorical: Iterable[str | int] | None = None,
        numeric: Iterable[str | int] | None = None,
        ordered: bool = False,
        independent: bool = False,
        missing_targets: Iterable[float] | None = None,
        lags: int | str | None = None,
        extrapolate: Literal["hold", "linear"] | None = None,
        time_limit: float | None = None,
        max_size: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.effort = effort
        self.level = level
        self.reg_lambda = reg_lambda
        self.basis = basis
        self.categorical = categorical
        self.numeric = numeric
        self.ordered = ordered
        self.independent = independent
        self.missing_targets = missing_targets
        self.lags = lags
        self.extrapolate = extrapolate
        self.time_limit = time_limit
        self.max_size = max_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> "OpticomRegressor":
        """Learn a model, and return the estimator.

        Ctrl-C raises KeyboardInterrupt as usual, but leaves the estimator with the best model so far.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
            The inputs. Any of them may be missing.
        y : array of shape (rows,)
            The target. Rows where it is missing are dropped with a warning.
        sample_weight : array of shape (rows,), optional
            How much each row counts. A weight of 0 drops the row.
        groups : array of shape (rows,), optional
            Rows with equal values stay in one fold, so that related rows do not flatter the search.
        """
        settings = _settings.settings(vars(self))
        frame, roles, columns = self._training_frame(X, y, sample_weight, groups)
        with Progress() if self.verbose else nullcontext() as progress:
            model, interruption = _native.fit(frame, roles, settings, _settings.threads(self.n_jobs), progress)
            self._adopt(model, columns)
            if interruption:
                raise interruption
        for message in _remarks(self.report_):
            warnings.warn(message, stacklevel=2)
        return self

    def predict(self, X: Data) -> Floats:
        """The prediction for each row."""
        if is_row(X) and self._fitted()._layout.is_plain and (value := self._model.predict_row(X)) is not None:
            return np.array([value])
        frame = self._frame(X)
        return self._model.predict(frame, _settings.threads(self.n_jobs))[0]

    def predict_interval(self, X: Data, coverage: float = 0.9) -> Floats:
        """Two columns: the ends of an interval that holds each row's target with probability `coverage`.

        A label that training never saw, or a blank where it saw too few, widens its row's interval, with a warning.
        """
        frame = self._frame(X)
        ends, notes = self._model.interval(frame, coverage, _settings.threads(self.n_jobs))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return ends

    def count_outside(self, X: Data) -> int:
        """The number of rows with an input outside its training range."""
        frame = self._frame(X)
        return self._model.predict(frame, _settings.threads(self.n_jobs))[1]

    def gradient(self, X: Data) -> Floats:
        """The derivative of each row's prediction by each of `input_names_`, in the data's own units.

        It is 0 for a label and for a missing value, and per second for a date.
        """
        frame = self._frame(X)
        return self._layout.spread(self._model.gradient(frame, _settings.threads(self.n_jobs)))

    def contributions(self, X: Data) -> Floats:
        """What each of `input_names_` adds to each row's prediction, and in one last column the baseline.

        Each row sums to its prediction. The baseline is the weighted mean prediction on the training rows.
        """
        frame = self._frame(X)
        return self._layout.spread(self._model.contributions(frame, _settings.threads(self.n_jobs)), extra=1)

    def simulate(self, X: Data, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Floats:
        """Run a model with `lags` freely on its own outputs.

        Each run starts from its first targets in `y`, as many as the longest lag. `groups` tells runs apart.
        """
        frame = self._frame(X, y)
        if not self._layout.has_lags:
            raise ValueError("this model has no lags; fit it with lags, or use predict")
        if groups is not None:
            if (name := self._model.group()) is None:
                raise ValueError("this model was fitted without groups; simulate each run by itself")
            add_labels(frame, name, groups)
        if self._layout.target not in frame.names:
            add_numbers(frame, self._layout.target, np.full(frame.rows or 0, np.nan))
        return self._model.simulate(frame, _settings.threads(self.n_jobs))

    def explain(
        self,
        X: Data | None = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        random_state: int = 0,
    ) -> Explanation:
        """What the model has learned: importances, effects, Sobol indices and interactions.

        A notebook shows the result as a report. With X the importances are measured on its rows, and with y as well
        the report shows the errors there. Each of those rows counts by its `sample_weight`.
        """
        if X is None and y is not None:
            raise ValueError("y needs the X that it belongs to")
        if X is None and sample_weight is not None:
            raise ValueError("sample_weight needs the X that it belongs to")
        frame, weights = None if X is None else self._frame(X, y), None
        if frame is not None and sample_weight is not None:
            is_one = np.ndim(sample_weight) == 0
            weights = numbers("sample_weight", np.full(frame.rows or 0, sample_weight) if is_one else sample_weight)
        seed, threads = _settings.seed(random_state), _settings.threads(self.n_jobs)
        data, html = self._fitted()._model.explain(frame, weights, seed, threads)
        return Explanation(json.loads(data), html, self.report_["inputs"])

    def summary(self) -> str:
        """What `opticom fit` prints: how each column was read, the expected error and what mattered."""
        return self._fitted()._model.summary()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model file, which `opticom.load` and the command read. Unlike a pickle, it holds no code."""
        _native.write_file(path, self._fitted()._model.encode())

    def export(
        self, path: str | PathLike[str] | None = None, *, to: Literal["c", "json"] = "c", name: str = "opticom"
    ) -> str:
        """Return the model as one C99 file or as JSON, and write that to `path` if there is one.

        The C file has `double <name>_predict(const double *x)`, with x in the order of `report_["inputs"]`.
        """
        if to not in ("c", "json"):
            raise ValueError(f'to must be "c" or "json", not {to!r}')
        model, threads = self._fitted()._model, _settings.threads(self.n_jobs)
        text = model.export_c(name, threads) if to == "c" else model.export_json(threads)
        if path is not None:
            _native.write_file(path, text.encode())
        return text

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fitted(self) -> "OpticomRegressor":
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        return self

    def _frame(self, X: Data, y: ArrayLike | None = None) -> _native.Frame:
        frame = self._fitted()._layout.frame(X, type(self).__name__)
        if y is not None:
            frame.rename([unused(name, [self._layout.target]) for name in frame.names])
            add_numbers(frame, self._layout.target, y)
        return frame

    def _training_frame(
        self, X: Data, y: ArrayLike | None, weights: ArrayLike | None, groups: ArrayLike | None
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
            "target": _free_name(y, "y", columns),
            "weights": None,
            "group": None,
            "categorical": categorical,
            "numeric": _settings.column_names("numeric", self.numeric, columns),
            "lags": _settings.lag_ranges(self.lags),
        }
        if getattr(y, "name", None) in (source.names or ()) and _is_same_column(X, y):
            raise ValueError(f"X holds the target {getattr(y, 'name', '')!r} itself; drop that column from X")
        add_numbers(frame, roles["target"], y)
        if weights is not None:
            roles["weights"] = name = unused("sample_weight", frame.names)
            add_numbers(frame, name, np.full(frame.rows, weights) if np.isscalar(weights) else weights)
        if groups is not None:
            roles["group"] = name = _free_name(groups, "groups", frame.names)
            add_labels(frame, name, groups)
        return frame, roles, Columns(columns, source.names is not None)

    def _adopt(self, model: _native.Model, columns: Columns | None = None) -> "OpticomRegressor":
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
        self.estimated_rmse_: float | None = self.report_["estimated_rmse"]
        return self


def load(path: str | PathLike[str]) -> OpticomRegressor:
    """Read a model file that `OpticomRegressor.save` or the command wrote, as a fitted estimator.

    The file does not hold the parameters of the fit, so these have their defaults.
    """
    return OpticomRegressor()._adopt(_native.Model.load(path))


def _free_name(values: object, default: str, taken: list[str]) -> str:
    name = getattr(values, "name", None)
    return unused(name if isinstance(name, str) and name.strip() else default, taken)


def _is_same_column(X: Any, y: Any) -> bool:
    return bool(np.array_equal(X[y.name], y))


def _remarks(report: dict[str, Any]) -> list[str]:
    """What a fit left out or could not honour, which the command would show in its summary."""
    remarks = [
        f"column {column['name']!r} is not an input: {column['reason']}; `categorical` or `numeric` can keep it"
        for column in report["skipped_columns"]
    ]
    if report["rows_without_target"]:
        remarks.append(f"rows without a target were dropped: {report['rows_without_target']}")
    return remarks + [note for note in report["notes"] if report["adaptive"] and note.startswith(_WARNINGS)]
