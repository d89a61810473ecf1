"""What Dask's workers run. Each task is a pure function, so Dask may repeat it anywhere."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from opticom import _native
from opticom._base import Estimator
from opticom._frames import numbers
from opticom._layout import Columns

Start: TypeAlias = tuple[int, int]
"""The rows of all earlier partitions, and those of them that a fit learns from."""


class Part(NamedTuple):
    """One partition of the arguments of a fit."""

    X: Any
    y: Any
    weights: Any
    groups: Any
    exposure: Any


def pair(X: Any, *others: Any) -> Part:
    """One partition, with the others' rows in the order of X's. A shuffle that ran twice gives two orders."""
    return Part(X, *(_in_order_of(X, values) for values in others))


def _in_order_of(X: Any, values: Any) -> Any:
    if not (isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)):
        return values
    if len(X) != len(values) or X.index.equals(values.index) or not X.index.isin(values.index).all():
        return values
    if not X.index.is_unique:
        raise ValueError("X and y have their rows in different orders; persist their frame before you select them")
    return values.loc[X.index]


def count(part: Part, estimator: Estimator) -> Start:
    """The rows, and those that have a target and a weight above zero."""
    kept = estimator._has_target(part.y)
    for name, factors in [("sample_weight", part.weights), ("exposure", part.exposure)]:
        if factors is not None:
            kept &= numbers(name, factors) > 0
    if len(kept) != len(part.X):
        raise ValueError(f"a partition has {len(part.X)} rows of X but {len(kept)} of y; partition them alike")
    return len(kept), int(kept.sum())


def hold(message: bytes) -> bytes:
    """Unlike scattered data, a task's result is restored if its worker is lost."""
    return message


def merge(*surveys: bytes) -> bytes:
    return _native.Steps.merge(surveys[0], surveys[1:])


def add(*sums: NDArray[np.float32]) -> NDArray[np.float32]:
    """Sums travel in single precision, which is all that the solvers use."""
    return np.asarray(np.sum(sums, axis=0, dtype=np.float64), dtype=np.float32)


@dataclass(frozen=True)
class Job:
    """The settings of one fit, and the tasks that need them."""

    estimator: Estimator
    settings: "_native.Settings"
    memory: int | None
    threads: int

    def steps(self) -> _native.Steps:
        return _native.Steps(self.settings, self.memory, self.threads)

    def begin(self, part: Part, total_rows: int) -> tuple[bytes, Columns]:
        """The survey of no rows, and X's columns."""
        frame, roles, columns = self.estimator._training_frame(*part)
        return self.steps().blank_survey(frame, roles, total_rows), columns

    def survey(self, part: Part, start: Start, blank: bytes) -> bytes:
        return self.steps().survey(self.estimator._training_frame(*part)[0], blank, start)

    def run(self, survey: bytes, task: bytes) -> bytes:
        return self.steps().run(survey, task)

    def sums(self, part: Part, start: Start, blank: bytes, step: bytes) -> NDArray[np.float32]:
        return self.steps().sums(self.estimator._training_frame(*part)[0], blank, start, step).astype(np.float32)


def predict(X: Any, exposure: Any = None, *, method: Callable[..., Any], empty: Any) -> Any:
    """The method's values, in the form of `empty`. A frame gives a series or a frame with its index."""
    if len(X) == 0:
        return empty
    values = method(X) if exposure is None else method(X, _in_order_of(X, exposure))
    if isinstance(empty, pd.DataFrame):
        return pd.DataFrame(values, index=X.index, columns=empty.columns)
    return (
        pd.Series(values, index=X.index, name=empty.name, dtype=empty.dtype) if isinstance(empty, pd.Series) else values
    )
