"""Fits to sparse tables, beside ridge or logistic regression and LightGBM."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
from scipy import sparse
from sklearn import linear_model, metrics
from threadpoolctl import threadpool_limits

from opticom import OpticomClassifier, OpticomRegressor

from .shared import figure, machine, markdown, publish, some_of
from .tasks import Floats

ROWS, TEST_ROWS, COLUMNS, ENTRIES = 100_000, 20_000, 50_000, 20
PENALTIES = [0.03, 0.1, 0.3, 1, 3, 10, 30, 100]

Random = np.random.Generator


def matrix(rng: Random, *, words: bool) -> Any:
    """Words are ones whose columns follow Zipf's law. Otherwise the columns are even, and the entries normal."""
    rows, chances = ROWS + TEST_ROWS, 1 / np.arange(10, COLUMNS + 10) if words else np.ones(COLUMNS)
    columns = rng.choice(COLUMNS, rows * ENTRIES, p=chances / chances.sum())
    entries = np.ones(len(columns)) if words else rng.normal(size=len(columns))
    return sparse.csr_matrix((entries, (np.arange(rows).repeat(ENTRIES), columns)), shape=(rows, COLUMNS))


def scores(rng: Random, X: Any, share: float) -> Floats:
    """A linear function of so many of the columns, with a variance of 1."""
    sums: Floats = X @ (rng.normal(size=COLUMNS) * (rng.random(COLUMNS) < share))
    return np.asarray((sums - sums.mean()) / sums.std())


def numbers(*, words: bool, share: float) -> Callable[[Random], tuple[Any, Any]]:
    def make(rng: Random) -> tuple[Any, Any]:
        X = matrix(rng, words=words)
        return X, scores(rng, X, share) + rng.normal(0, 0.5, X.shape[0])

    return make


def classes(count: int, *, words: bool, share: float) -> Callable[[Random], tuple[Any, Any]]:
    def make(rng: Random) -> tuple[Any, Any]:
        X = matrix(rng, words=words)
        return X, np.argmax([2 * scores(rng, X, share) + rng.gumbel(size=X.shape[0]) for _ in range(count)], axis=0)

    return make


def mixed(rng: Random) -> tuple[Any, Any]:
    X, dense = matrix(rng, words=True), rng.random((ROWS + TEST_ROWS, 3))
    curved = 2 * np.sin(6 * dense[:, 0] * dense[:, 1]) + 4 * (dense[:, 2] - 0.5) ** 2
    return sparse.hstack([dense, X], "csr"), curved + scores(rng, X, 0.1) + rng.normal(0, 0.5, len(dense))


TABLES = {
    "even-all": numbers(words=False, share=1),
    "even-few": numbers(words=False, share=0.01),
    "words-all": numbers(words=True, share=1),
    "words-few": numbers(words=True, share=0.02),
    "words-and-curves": mixed,
    "even-2-classes": classes(2, words=False, share=1),
    "words-2-classes": classes(2, words=True, share=0.2),
    "words-5-classes": classes(5, words=True, share=0.2),
}


def compare(name: str, seed: int) -> list[str]:
    X, y = TABLES[name](np.random.default_rng(seed))
    has_classes = y.dtype.kind == "i"

    def run(model: Any) -> tuple[float, float]:
        start = time.process_time()
        model.fit(X[:ROWS], y[:ROWS])
        seconds = time.process_time() - start
        if has_classes:
            return metrics.log_loss(y[ROWS:], model.predict_proba(X[ROWS:])), seconds
        return metrics.root_mean_squared_error(y[ROWS:], model.predict(X[ROWS:])), seconds

    def linear(penalty: float) -> Any:
        return (
            linear_model.LogisticRegression(C=1 / penalty, max_iter=500) if has_classes else linear_model.Ridge(penalty)
        )

    own = run((OpticomClassifier if has_classes else OpticomRegressor)(n_jobs=1))
    trees = run((lightgbm.LGBMClassifier if has_classes else lightgbm.LGBMRegressor)(n_jobs=1, verbose=-1))
    best = min(run(linear(penalty))[0] for penalty in PENALTIES)
    return [name, *(f"{error:.4f}" for error in (own[0], best, trees[0])), figure(own[1]), figure(trees[1])]


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask sparse", description=__doc__)
    parser.add_argument("--tables", type=some_of(TABLES), default=list(TABLES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--docs", action="store_true", help="write the table into docs/benchmarks.md")
    args = parser.parse_args()
    with threadpool_limits(1):
        rows = [compare(name, args.seed) for name in args.tables]
    header = ["Table", "opticom", "Best linear model", "LightGBM", "opticom, s", "LightGBM, s"]
    print(text := f"{markdown(header, rows)}\n\nMeasured on: {machine()}.")
    if args.docs:
        publish("sparse", text)


if __name__ == "__main__":
    main()
