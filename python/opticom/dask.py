"""Fits Dask arrays and data frames on an existing cluster. Install it with `pip install "opticom[dask]"`.

Partitions stay where Dask keeps them. One worker gathers a sample of bounded size and searches on it. After that, only
models and sums travel.
"""

import copy
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any, Literal, cast

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, Future, default_client
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from opticom import _native, _settings, _tasks
from opticom._base import Estimator, remarks
from opticom._classifier import OpticomClassifier
from opticom._estimator import OpticomRegressor
from opticom._frames import Source
from opticom._layout import numbered
from opticom._partitions import Partitions, workers

__all__ = ["DaskOpticomClassifier", "DaskOpticomRegressor"]


class _DaskEstimator(BaseEstimator):  # type: ignore[misc]
    """Fits a local estimator's model on a cluster."""

    def _fit(self, local: Estimator, X: Any, targets: list[Any], *columns: Any) -> None:
        """Each of several targets has a fit of its own, as on one machine."""
        local.set_params(**{key: value for key, value in self.get_params().items() if key != "client"})
        client, names = self.client or default_client(), _column_names(X)
        job, models = _job(client, local, names, len(targets)), []
        self.passes_: list[tuple[int, int]] = []
        for y in targets:
            source = _Source(client, job, client.compute(_parts(X, y, *columns)))
            # The client solves on all its cores.
            models.append(replace(job, threads=0).steps().train(source))
            self.passes_ += source.passes
        model = models[0] if len(models) == 1 else _native.Model.join(models)
        self._local: Any = copy.copy(local)._adopt(model, source.columns)
        for message in remarks(self._local.report_):
            warnings.warn(message, stacklevel=3)

    def _map(self, method: str, X: Any, *exposure: Any, columns: Any = None, dtype: Any = "f8") -> Any:
        """A method of the local estimator on each partition. It gives one value a row, or these columns."""
        check_is_fitted(self, "_local")
        task = partial(_tasks.predict, method=getattr(self._local, method))
        if isinstance(X, dd.DataFrame):
            index, is_series = X._meta.index, columns is None
            empty = pd.Series([], index, dtype, "prediction") if is_series else pd.DataFrame([], index, columns, dtype)
            return X.map_partitions(partial(task, empty=empty), *exposure, meta=empty)
        X, meta = _whole_rows(X), np.empty(0 if columns is None else (0, len(columns)), dtype)
        blocks = [values.rechunk(X.chunks[:1])[:, None] for values in exposure]
        shape = {"drop_axis": 1} if columns is None else {"chunks": (X.chunks[0], (len(columns),))}
        return da.map_blocks(partial(task, empty=meta), X, *blocks, meta=meta, **shape)

    def __getattr__(self, name: str) -> Any:
        """The fitted attributes are those of the local estimator."""
        if name.endswith("_") and not name.startswith("_") and "_local" in vars(self):
            return getattr(self._local, name)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "client": None}

    def __sklearn_clone__(self) -> "_DaskEstimator":
        # A client cannot be copied.
        return type(self)(**self.get_params())


class DaskOpticomRegressor(RegressorMixin, _DaskEstimator):  # type: ignore[misc]
    """The adaptive method of `OpticomRegressor`, on rows that are spread over a Dask cluster.

    Parameters
    ----------
    client : distributed.Client, optional
        The cluster. Left unset, it is the current client.
    effort, loss, power, quantiles, monotonic_cst, categorical, numeric, ordered, independent,
    missing_targets, extrapolate, time_limit, max_size, random_state
        As in `OpticomRegressor`. A pass over the rows that has begun runs past `time_limit`.

    Attributes
    ----------
    n_features_in_, feature_names_in_, input_names_, feature_importances_, estimated_rmse_, estimated_loss_, report_
        As in `OpticomRegressor`.
    passes_ : list of tuple of int
        For each pass after the search: the bytes that every worker received, and those that every partition returned.
    """

    def __init__(
        self,
        *,
        client: Client | None = None,
        effort: Literal["fast", "default", "thorough"] = "default",
        loss: _settings.Loss | None = None,
        power: float | None = None,
        quantiles: Iterable[float] | None = None,
        monotonic_cst: Mapping[str, int] | Iterable[int] | None = None,
        categorical: Iterable[str | int] | None = None,
        numeric: Iterable[str | int] | None = None,
        ordered: bool = False,
        independent: bool = False,
        missing_targets: Iterable[float] | None = None,
        extrapolate: Literal["hold", "linear"] | None = None,
        time_limit: float | None = None,
        max_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.client = client
        self.effort = effort
        self.loss = loss
        self.power = power
        self.quantiles = quantiles
        self.monotonic_cst = monotonic_cst
        self.categorical = categorical
        self.numeric = numeric
        self.ordered = ordered
        self.independent = independent
        self.missing_targets = missing_targets
        self.extrapolate = extrapolate
        self.time_limit = time_limit
        self.max_size = max_size
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> "DaskOpticomRegressor":
        """Learn a model, and return the estimator.

        The arguments are those of `OpticomRegressor.fit`, as Dask collections whose partitions have the same rows.
        The partitions are computed once for each target, and stay on the workers until its fit ends.
        """
        if isinstance(y, da.Array) and y.ndim == 2 and y.shape[1] > 1:
            y = dd.from_dask_array(y, columns=[f"y{position}" for position in range(y.shape[1])])
        targets = [y[name] for name in y.columns] if isinstance(y, dd.DataFrame) and len(y.columns) > 1 else [y]
        self._fit(OpticomRegressor(), X, targets, sample_weight, groups, exposure)
        return self

    def predict(self, X: Any, exposure: Any = None) -> Any:
        """The lazy prediction for each row, partitioned as X is: a Dask array, or for a data frame a series.

        Several targets give one column each.
        """
        targets = list(self.to_local().report_.get("targets", [])) or None
        return self._map("predict", X, *([] if exposure is None else [exposure]), columns=targets)

    def predict_quantiles(self, X: Any) -> Any:
        """The same with one column for each of the `quantiles`."""
        if "quantiles" not in self.to_local().report_:
            raise ValueError("this model has no quantiles; fit it with some")
        return self._map("predict_quantiles", X, columns=self.report_["quantiles"])

    def to_local(self) -> OpticomRegressor:
        """The model as an ordinary estimator, which explains, saves and exports it, and needs no cluster."""
        check_is_fitted(self, "_local")
        return cast(OpticomRegressor, copy.copy(self._local))


class DaskOpticomClassifier(ClassifierMixin, _DaskEstimator):  # type: ignore[misc]
    """`OpticomClassifier`, on rows that are spread over a Dask cluster.

    The parameters and attributes are those of `DaskOpticomRegressor` that a classifier has, and `classes_`.
    """

    def __init__(
        self,
        *,
        client: Client | None = None,
        effort: Literal["fast", "default", "thorough"] = "default",
        monotonic_cst: Mapping[str, int] | Iterable[int] | None = None,
        categorical: Iterable[str | int] | None = None,
        numeric: Iterable[str | int] | None = None,
        ordered: bool = False,
        independent: bool = False,
        extrapolate: Literal["hold", "linear"] | None = None,
        time_limit: float | None = None,
        max_size: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.client = client
        self.effort = effort
        self.monotonic_cst = monotonic_cst
        self.categorical = categorical
        self.numeric = numeric
        self.ordered = ordered
        self.independent = independent
        self.extrapolate = extrapolate
        self.time_limit = time_limit
        self.max_size = max_size
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "DaskOpticomClassifier":
        """Learn a model, and return the estimator. A partition need not have every class."""
        self._fit(OpticomClassifier(), X, [y], sample_weight, groups, None)
        return self

    def predict(self, X: Any) -> Any:
        """The lazy likeliest class of each row, partitioned as X is: a Dask array, or for a data frame a series."""
        return self._map("predict", X, dtype=self.to_local().classes_.dtype)

    def predict_proba(self, X: Any) -> Any:
        """The same with one column of probabilities for each of `classes_`."""
        return self._map("predict_proba", X, columns=self.to_local().classes_.tolist())

    def to_local(self) -> OpticomClassifier:
        """The model as an ordinary estimator, which explains, saves and exports it, and needs no cluster."""
        check_is_fitted(self, "_local")
        return cast(OpticomClassifier, copy.copy(self._local))


def _column_names(X: Any) -> list[str]:
    if not isinstance(X, dd.DataFrame):
        return numbered(_whole_rows(X).shape[1])
    return Source(X._meta).names or numbered(len(X.columns))


def _whole_rows(X: Any) -> Any:
    if not isinstance(X, da.Array):
        raise TypeError(f"X must be a Dask array or data frame, not {type(X).__name__}; see OpticomRegressor")
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, not {X.ndim}")
    return X.rechunk({1: -1}) if X.numblocks[1] > 1 else X


def _parts(X: Any, y: Any, weights: Any, groups: Any, exposure: Any) -> list[Any]:
    """One delayed `Part` for each partition."""
    X = X if isinstance(X, dd.DataFrame) else _whole_rows(X)

    def partitions(name: str, values: Any) -> list[Any]:
        if values is None and name != "y":
            return [None] * X.npartitions
        if not isinstance(values, da.Array | dd.Series | dd.DataFrame):
            raise TypeError(f"{name} must be a Dask array or series, not {type(values).__name__}")
        if isinstance(values, da.Array) and isinstance(X, da.Array) and not np.isnan(values.shape[0] + X.shape[0]):
            if len(values) != len(X):
                raise ValueError(f"{name} has {len(values)} rows, but X has {len(X)}")
            values = values.rechunk({0: X.chunks[0]})
        if values.npartitions != X.npartitions:
            raise ValueError(f"{name} has {values.npartitions} partitions, but X has {X.npartitions}")
        # Optimised one by one, X and y would each get a shuffle of their own, or partitions fused in another way.
        return list(values.to_delayed().flat if isinstance(values, da.Array) else values.to_delayed(False))

    columns = map(partitions, ["X", "y", "sample_weight", "groups", "exposure"], [X, y, weights, groups, exposure])
    return [dask.delayed(_tasks.pair)(*part) for part in zip(*columns, strict=True)]


def _job(client: Client, estimator: Estimator, columns: list[str], targets: int) -> _tasks.Job:
    """A fit may take half the memory of the smallest worker. The targets share the limits on time and size."""
    present = workers(client).values()
    memory = min((worker["memory_limit"] // 2 for worker in present if worker["memory_limit"]), default=None)
    threads = min((worker["nthreads"] for worker in present), default=1)
    settings = _settings.settings(vars(estimator), columns)
    settings["time_limit"] = settings["time_limit"] and settings["time_limit"] / targets
    settings["max_size"] = settings["max_size"] and settings["max_size"] // targets
    return _tasks.Job(estimator, settings, memory, threads)


class _Source:
    """The partitions, as the source of rows that the library's pipeline asks for its stages and sums."""

    def __init__(self, client: Client, job: _tasks.Job, futures: list[Future]) -> None:
        parts = Partitions(client, futures)
        count = partial(_tasks.count, estimator=job.estimator)
        counts = parts.compute(lambda: parts.submit(list, [parts.on(i, count) for i in range(len(parts))]))
        *starts, (_, total) = accumulate(counts, lambda a, b: (a[0] + b[0], a[1] + b[1]), initial=(0, 0))
        if total == 0:
            raise ValueError("no row has a target and a weight above zero")
        largest = max(range(len(parts)), key=lambda i: counts[i][1])
        self._blank, self.columns = parts.compute(lambda: parts.on(largest, job.begin, total))
        self._job, self._parts = job, parts
        self._starts = {i: start for i, start in enumerate(starts) if counts[i][0]}
        # Dask's own threads share out the partitions.
        self._each = replace(job, threads=1)
        self._surveys: dict[int, Future] = {}
        self.passes: list[tuple[int, int]] = []

    def run(self, task: bytes, is_interrupted: Callable[[], bool]) -> bytes:
        return bytes(
            self._parts.compute(lambda: self._parts.submit(self._job.run, self._survey(), task), is_interrupted)
        )

    def sum(self, step: bytes, is_interrupted: Callable[[], bool]) -> NDArray[np.float64]:
        def total() -> Future:
            return self._over_rows(self._each.sums, _tasks.add, self._parts.submit(_tasks.hold, step))

        sums = self._parts.compute(total, is_interrupted)
        self.passes.append((len(step), sums.nbytes))
        return np.asarray(sums, dtype=np.float64)

    def _survey(self) -> Future:
        """It is taken again after a worker is lost."""
        if self._parts.losses not in self._surveys:
            self._surveys = {self._parts.losses: self._over_rows(self._each.survey, _tasks.merge)}
        return self._surveys[self._parts.losses]

    def _over_rows(self, task: Callable[..., Any], merge: Callable[..., Any], *args: Any) -> Future:
        results = [self._parts.on(i, task, start, self._blank, *args) for i, start in self._starts.items()]
        return self._parts.tree(merge, results)
