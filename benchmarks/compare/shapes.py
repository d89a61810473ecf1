"""Functions that jump or saturate, beside boosted trees, and what more rows gain on detailed functions."""

import argparse
import time
from collections.abc import Callable
from statistics import geometric_mean
from typing import TypeAlias

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from .contenders import CONTENDERS
from .shared import figure, machine, markdown, publish
from .tasks import Floats, Target

INPUTS, TEST_ROWS = 10, 50_000
Function: TypeAlias = Callable[[Floats], Floats]


def tree(x: Floats, depth: int, seed: int) -> Floats:
    """A decision tree with random cuts and leaves."""
    rng = np.random.default_rng(seed)
    if depth == 0:
        return np.full(x.shape[1], rng.normal())
    is_above = x[rng.integers(INPUTS)] > rng.uniform(0.3, 0.7)
    return np.where(is_above, tree(x, depth - 1, 2 * seed), tree(x, depth - 1, 2 * seed + 1))


def index(x: Floats) -> Floats:
    return np.asarray(2 * x[0] * x[1] - np.cos(3 * x[2]) + x[3] ** 3 - 1.5 * x[4] + x[5] - 0.5 * x[6] - 0.2)


JUMPS: dict[str, Function] = {
    "three thresholds": lambda x: 1.0 * (x[0] > 0.41) * (x[3] < 0.73) * (x[7] > 0.28),
    "two rules": lambda x: 3.0 * (x[1] > 0.66) * (x[2] > 0.35) - 2.0 * (x[2] < 0.52) * (x[5] > 0.47) * (x[8] < 0.81),
    "either of three": lambda x: 1.0 * ((x[0] < 0.12) | (x[4] > 0.86) | ((x[6] > 0.55) & (x[9] < 0.38))),
    "tariff": lambda x: np.ceil(6.4 * x[0]) * (1 + 0.5 * (x[1] > 0.71)),
    "tree of depth 4": lambda x: tree(x, 4, 1),
    "jump on a slope": lambda x: index(x) + 1.5 * (x[7] > 0.58) * (x[8] > 0.31),
    "two regimes": lambda x: np.where(x[9] > 0.62, 2 + x[0] * x[1], np.sin(3 * x[2]) - x[0]),
}
LINKS: dict[str, Function] = {
    "logistic of a sum": lambda x: 1 / (1 + np.exp(-5 * index(x))),
    "clipped sum": lambda x: np.clip(index(x), -0.3, 0.6),
    "positive part": lambda x: np.maximum(index(x), 0),
}
DETAILED: dict[str, Function] = {
    "ripples": lambda x: (
        np.sin(30 * np.hypot(x[0], x[1])) + np.sin(11 * x[2] * x[3] + 9 * x[4]) + np.cos(19 * x[5] * x[6])
    ),
    "Friedman's first": lambda x: 10 * np.sin(np.pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4],
}
# The rows, and the noise over the function's standard deviation.
SMALL = [(1000, 0.1), (3000, 0.0), (10_000, 0.3)]
LARGE = [125_000, 500_000, 2_000_000]


def measure(contender: str, function: Function, rows: int, noise: float) -> tuple[float, float]:
    """The RMSE against the function, and the processor's seconds for the fit."""
    rng = np.random.default_rng(rows)
    x, test = rng.random((INPUTS, rows)), rng.random((INPUTS, TEST_ROWS))
    y = function(x) + noise * function(test).std() * rng.standard_normal(rows)
    X, X_test = (pd.DataFrame(own.T).add_prefix("x") for own in (x, test))
    with threadpool_limits(1):
        start = time.process_time()
        fitted = CONTENDERS[contender].fit(X, Target("regression", y), 1)
        seconds = time.process_time() - start
        return float(np.sqrt(np.mean((fitted.predict(X_test) - function(test)) ** 2))), seconds


def beside_trees(title: str, functions: dict[str, Function]) -> str:
    def ratio(function: Function, rows: int, noise: float) -> float:
        ours, *trees = (measure(own, function, rows, noise)[0] for own in ("opticom", "catboost", "lightgbm"))
        return ours / min(trees)

    ratios = {name: [ratio(function, *case) for case in SMALL] for name, function in functions.items()}
    ratios["**geometric mean**"] = list(map(geometric_mean, zip(*ratios.values(), strict=True)))
    header = [title, *(f"{rows:,} rows, {noise:.0%} noise".replace("%", " %") for rows, noise in SMALL)]
    return markdown(header, ([name, *(f"{own:.2f}" for own in row)] for name, row in ratios.items()))


def more_rows() -> str:
    def row(name: str, contender: str) -> list[str]:
        results = (measure(contender, DETAILED[name], rows, 0.5) for rows in LARGE)
        return [name, CONTENDERS[contender].title, *(f"{error:#.3g} ({figure(time)})" for error, time in results)]

    rows = (row(name, contender) for name in DETAILED for contender in ("opticom", "lightgbm"))
    return markdown(["RMSE (seconds), 50 % noise", "", *(f"{rows:,} rows" for rows in LARGE)], rows, texts=2)


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask shapes", description=__doc__)
    parser.add_argument("--docs", action="store_true", help="write the tables into docs/benchmarks.md")
    args = parser.parse_args()
    tables = [beside_trees("Jumps", JUMPS), beside_trees("Saturation", LINKS), more_rows()]
    print(text := "\n\n".join([*tables, f"Measured on: {machine()}."]))
    if args.docs:
        publish("shapes", text)


if __name__ == "__main__":
    main()
