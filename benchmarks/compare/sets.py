"""The data sets of the comparison, each split into training and test rows."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import make_friedman1, make_friedman2, make_friedman3

Floats: TypeAlias = NDArray[np.float64]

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
    y: Floats
    X_test: pd.DataFrame
    y_test: Floats
    truth: Floats | None = None
    """The test targets without noise, where they are known."""


def tables_in(folder: Path) -> dict[str, Path]:
    """The CSV files of a folder, by the name of their set."""
    files = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    return {file.name.removesuffix(".gz").removesuffix(".csv"): file for file in files}


def table(file: Path, seed: int) -> Split:
    """The last column is the target, and a fifth of the rows that have one are test rows."""
    rows = pd.read_csv(file, low_memory=False)
    rows = rows.dropna(subset=rows.columns[-1])
    X, y = _for_all_peers(rows.iloc[:, :-1]), rows.iloc[:, -1].to_numpy(np.float64)
    is_test = np.random.RandomState(seed).permutation(len(rows)) % 5 == 0
    return Split(X[~is_test], y[~is_test], X[is_test], y[is_test])


def friedman(name: str, seed: int) -> Split:
    """The last rows are the test rows. Without noise, the same seed draws the same points."""
    (make, noise), cut = FRIEDMAN[name], FRIEDMAN_TRAINING
    points, y = make(cut + FRIEDMAN_TEST, noise=noise, random_state=seed + 1)
    truth = make(cut + FRIEDMAN_TEST, noise=0.0, random_state=seed + 1)[1]
    X = _for_all_peers(pd.DataFrame(points))
    return Split(X[:cut], y[:cut], X[cut:], y[cut:], truth[cut:])


def _for_all_peers(X: pd.DataFrame) -> pd.DataFrame:
    """Plain names, doubles, and categories without gaps: what every one of the libraries accepts."""

    def plain(column: "pd.Series[float]") -> "pd.Series[float]":
        if pd.api.types.is_numeric_dtype(column):
            return column.astype(float)
        return column.astype(object).fillna("?").astype(str).astype("category")  # type: ignore[return-value]

    return pd.DataFrame({f"x{position}": plain(column) for position, (_, column) in enumerate(X.items())})
