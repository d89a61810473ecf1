"""The data sets of the comparison, each split into training and test rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1, make_friedman2, make_friedman3

from .tasks import Floats, Target, Task, variance_power

# Each generator, with the standard deviation of its noise.
FRIEDMAN = {
    "friedman1": (make_friedman1, 1.0),
    "friedman2": (make_friedman2, 125.0),
    "friedman3": (make_friedman3, 0.1),
}
FRIEDMAN_TRAINING, FRIEDMAN_TEST = 100_000, 10_000


@dataclass(frozen=True)
class Split:
    X: pd.DataFrame
    y: Target
    X_test: pd.DataFrame
    y_test: Target
    truth: Floats | None = None
    """The test targets without noise, where they are known."""


def tables_in(folder: Path) -> dict[str, Path]:
    """The CSV files of a folder, by the name of their set."""
    files = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    return {file.name.removesuffix(".gz").removesuffix(".csv"): file for file in files}


def task_of(file: Path) -> Task:
    """Classes if the last column holds labels."""
    return "regression" if pd.api.types.is_any_real_numeric_dtype(pd.read_csv(file).iloc[:, -1]) else "classes"


def table(file: Path, seed: int, task: Task = "regression") -> Split:
    """The last column is the target, and a fifth of the rows that have one are test rows.

    Counts and costs may have a column named `exposure`.
    """
    rows = pd.read_csv(file, low_memory=False)
    rows = rows.dropna(subset=rows.columns[-1])
    cells = rows.pop(rows.columns[-1])
    y = Target(task, np.asarray(cells.astype("category").cat.codes if task == "classes" else cells, np.float64))
    if task == "counts":
        exposure = rows.pop("exposure").to_numpy(np.float64) if "exposure" in rows else None
        y = Target(task, y.values, exposure, variance_power(y.values))
    X, is_test = _for_all_peers(rows), np.random.RandomState(seed).permutation(len(rows)) % 5 == 0
    return Split(X[~is_test], y.select(~is_test), X[is_test], y.select(is_test))


def with_calendar(X: pd.DataFrame) -> pd.DataFrame:
    """Each date as the numbers that a user would give a library without dates."""
    for name in X.select_dtypes("datetime"):
        dates = X[name].dt
        parts = {f"{name}_{part}": getattr(dates, part).astype(float) for part in ("hour", "weekday", "dayofyear")}
        X = X.assign(**parts, **{str(name): (X[name] - pd.Timestamp(0)).dt.total_seconds()})
    return X


def friedman(name: str, seed: int) -> Split:
    """The last rows are the test rows. Without noise, the same seed draws the same points."""
    (make, noise), cut = FRIEDMAN[name], FRIEDMAN_TRAINING
    points, y = make(cut + FRIEDMAN_TEST, noise=noise, random_state=seed + 1)
    truth = make(cut + FRIEDMAN_TEST, noise=0.0, random_state=seed + 1)[1]
    X = _for_all_peers(pd.DataFrame(points))
    return Split(X[:cut], Target("regression", y[:cut]), X[cut:], Target("regression", y[cut:]), truth[cut:])


def _for_all_peers(X: pd.DataFrame) -> pd.DataFrame:
    """Plain names, doubles, dates, and categories without gaps."""

    def plain(column: "pd.Series[float]") -> "pd.Series[float]":
        if pd.api.types.is_numeric_dtype(column):
            return column.astype(float)
        if column.astype(str).str.fullmatch(r"\d{4}-\d\d-\d\d.*").all():
            return pd.to_datetime(column)  # type: ignore[return-value]
        return column.astype(object).fillna("?").astype(str).astype("category")  # type: ignore[return-value]

    return pd.DataFrame({f"x{position}": plain(column) for position, (_, column) in enumerate(X.items())})
