"""The scikit-learn regressor."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from opticom import _native
from opticom._base import Estimator
from opticom._frames import Data, Floats, add_labels, add_numbers, is_row, numbers, target_columns
from opticom._layout import Columns
from opticom._settings import Loss


class OpticomRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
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
    loss : {"squared", "absolute", "huber", "poisson", "gamma", "tweedie", "quantile"}, optional
        Left unset, it is "squared", or "poisson" with an exposure, "quantile" with `quantiles`, "tweedie" with `power`.
    power : float, optional
        Tweedie's variance power, from 1 to 2. Left unset, it is 1.5.
    quantiles : list of float, optional
        The quantiles to fit, such as [0.1, 0.5, 0.9].
    monotonic_cst : dict or list of int, optional
        1 for an input with which the prediction never falls, and -1 if it never rises: by name, or one a column.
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
        The error to expect on new rows, measured on rows that took part in no choice. Several targets have an array.
    estimated_loss_ : float or None
        The same for the mean of the loss, and the first target.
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
        loss: Loss | None = None,
        power: float | None = None,
        quantiles: Iterable[float] | None = None,
        monotonic_cst: Mapping[str, int] | Iterable[int] | None = None,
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
        self.loss = loss
        self.power = power
        self.quantiles = quantiles
        self.monotonic_cst = monotonic_cst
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
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
        eval_set: Sequence[Any] | None = None,
    ) -> "OpticomRegressor":
        """Learn a model, and return the estimator.

        Ctrl-C raises KeyboardInterrupt as usual, but leaves the estimator with the best model so far.

        Parameters
        ----------
        X : array or frame of shape (rows, columns)
            The inputs. Any of them may be missing.
        y : array of shape (rows,) or (rows, targets)
            The target. Rows where it is missing are dropped with a warning. Each of several may have gaps of its own.
        sample_weight : array of shape (rows,), optional
            How much each row counts. A weight of 0 drops the row.
        groups : array of shape (rows,), optional
            Rows with equal values stay in one fold, so that related rows do not flatter the search.
        exposure : array of shape (rows,), optional
            The target is a rate times this, such as the years that a policy ran.
        eval_set : tuple (X, y), or (X, y, sample_weight, exposure), optional
            Rows that say where the search stops, and give the estimate and the intervals. They are not learned from.
        """
        if exposure is not None and self.missing_targets is not None:
            raise ValueError("with an exposure, put NaN in y in place of giving missing_targets")
        return self._fit(X, y, sample_weight, groups, exposure, eval_set=eval_set)

    @overload
    def predict(self, X: Data, exposure: ArrayLike | None = None, *, return_std: Literal[False] = False) -> Floats: ...

    @overload
    def predict(
        self, X: Data, exposure: ArrayLike | None = None, *, return_std: Literal[True]
    ) -> tuple[Floats, Floats]: ...

    def predict(
        self, X: Data, exposure: ArrayLike | None = None, *, return_std: bool = False
    ) -> Floats | tuple[Floats, Floats]:
        """The prediction for each row, with one column for each of several targets. Of quantiles, the one nearest 0.5.

        A rate is multiplied by `exposure`, or by X's column of the exposure's name, or else by 1. `return_std` adds
        the standard deviation of the error to expect on each row, which grows away from the training rows.
        """
        if return_std:
            means = self.predict(X, exposure)
            return means, self._errors(X, None, exposure).reshape(means.shape)
        is_plain = exposure is None and self._fitted()._layout.is_plain and "targets" not in self.report_
        if is_plain and is_row(X) and (value := self._model.predict_row(X)) is not None:
            return np.array([value])
        outputs = self._outputs(X, exposure)
        return outputs if "targets" in self.report_ else np.ascontiguousarray(outputs[:, self._model.lead()])

    def predict_quantiles(self, X: Data) -> Floats:
        """One column for each of the `quantiles`, in rising order. They never cross."""
        if "quantiles" not in self._fitted().report_:
            raise ValueError("this model has no quantiles; fit it with some, or use predict_interval")
        return self._outputs(X)

    def predict_interval(self, X: Data, coverage: float = 0.9, exposure: ArrayLike | None = None) -> Floats:
        """Two columns: the ends of an interval that holds each row's target with probability `coverage`.

        A label that training never saw, or a blank where it saw too few, widens its row's interval, with a warning.
        Several targets add a last axis.
        """
        ends = self._errors(X, coverage, exposure)
        return ends if ends.shape[1] == 2 else np.stack([ends[:, ::2], ends[:, 1::2]], axis=1)

    def _errors(self, X: Data, coverage: float | None, exposure: ArrayLike | None) -> Floats:
        frame = self._frame(X, exposure=exposure)
        errors, notes = self._model.errors(frame, coverage, self._threads())
        for note in notes:
            warnings.warn(note, stacklevel=3)
        return errors

    def simulate(self, X: Data, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Floats:
        """Run a model with `lags` freely on its own outputs.

        Each run starts from its first targets in `y`, as many as the longest lag. `groups` tells runs apart.
        Several targets are fed back together, and have one column each.
        """
        frame = self._frame(X, y)
        if not self._layout.has_lags:
            raise ValueError("this model has no lags; fit it with lags, or use predict")
        if groups is not None:
            if (name := self._model.group()) is None:
                raise ValueError("this model was fitted without groups; simulate each run by itself")
            add_labels(frame, name, groups)
        for target in self.report_.get("targets", [self._layout.target]):
            if target not in frame.names:
                add_numbers(frame, target, np.full(frame.rows or 0, np.nan))
        runs = self._model.simulate(frame, self._threads())
        return runs if "targets" in self.report_ else runs[:, 0]

    def score(
        self, X: Data, y: ArrayLike, sample_weight: ArrayLike | None = None, exposure: ArrayLike | None = None
    ) -> float:
        """R² of the predictions. Of several targets it is the mean, each on the rows that have it."""
        predictions = self.predict(X, exposure)
        weights = np.ones(len(predictions)) if sample_weight is None else numbers("sample_weight", sample_weight)
        pairs = zip(target_columns(y), predictions.reshape(len(predictions), -1).T, strict=True)
        scores = []
        for truth, own in ((numbers("y", column), own) for column, own in pairs):
            known = ~np.isnan(truth)
            scores.append(r2_score(truth[known], own[known], sample_weight=weights[known]))
        return float(np.mean(scores))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = self.quantiles is None and self.loss != "quantile"
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "tweedie")
        return tags

    def _add_targets(self, frame: _native.Frame, y: Any, names: list[str]) -> None:
        if len(columns := target_columns(y)) != len(names):
            raise ValueError(f"y has {len(columns)} columns, but the model has {len(names)} targets")
        for name, column in zip(names, columns, strict=True):
            add_numbers(frame, name, column)

    def _has_target(self, y: Any) -> Any:
        return ~np.isnan(numbers("y", y))

    def _adopt(self, model: _native.Model, columns: Columns | None = None) -> "OpticomRegressor":
        super()._adopt(model, columns)
        errors = [target["estimated_rmse"] for target in self.report_.get("targets", {}).values()]
        self.estimated_rmse_: Any = np.array(errors, dtype=np.float64) if errors else self.report_["estimated_rmse"]
        return self
