"""Friedman's first function in any number of rows. As a script: `friedman.py ROWS` writes CSV to standard output."""

import sys
from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

NAMES = ["x1", "x2", "x3", "x4", "x5"]
BLOCK = 1_000_000

Floats = NDArray[np.float64]


def truth(X: Floats) -> Floats:
    return np.asarray(10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3] + 5 * X[:, 4])


def block(number: int, rows: int = BLOCK) -> Floats:
    """Five inputs, and a target with noise of variance 1."""
    rng = np.random.default_rng([1, number])
    X = rng.uniform(size=(rows, 5)).round(6)
    return np.column_stack([X, truth(X) + rng.normal(size=rows)])


def blocks(rows: int) -> Iterator[Floats]:
    return (block(start // BLOCK, min(BLOCK, rows - start)) for start in range(0, rows, BLOCK))


def exact(rows: int = 200_000) -> pl.DataFrame:
    """Test rows without noise, on which the MSE is the excess error."""
    X = np.random.default_rng(2).uniform(size=(rows, 5))
    return pl.DataFrame(X, schema=NAMES).with_columns(y=truth(X))


if __name__ == "__main__":
    for number, values in enumerate(blocks(int(float(sys.argv[1])))):
        frame = pl.DataFrame(values, schema=[*NAMES, "y"])
        frame.write_csv(sys.stdout.buffer, include_header=number == 0, float_precision=6)
