#!/usr/bin/env python3
"""Free-run error on the example plant, beside a linear ARX model and LightGBM with the same lags.

The folder is the repository's examples. Every model runs on plant-new.csv, which has no noise.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from common import Vector, arguments, frame, run

LAGS = 5


def regressors(u: Vector, y: Vector, t: int) -> Vector:
    return np.concatenate([u[t - LAGS : t + 1], y[t - LAGS : t]])


def free_run(predict: Callable[[Vector], float], series: pd.DataFrame) -> Vector:
    u, y = series["u"].to_numpy(), series["y"].to_numpy(copy=True)
    for t in range(LAGS, len(y)):
        y[t] = predict(regressors(u, y, t))
    return np.asarray(y)


def peers(train: pd.DataFrame, test: pd.DataFrame) -> list[Vector]:
    u, y = train["u"].to_numpy(), train["y"].to_numpy()
    x = np.array([regressors(u, y, t) for t in range(LAGS, len(y))])
    weights = np.linalg.lstsq(np.c_[x, np.ones(len(x))], y[LAGS:], rcond=None)[0]
    trees = lightgbm.train({"num_threads": 1, "verbose": -1}, lightgbm.Dataset(x, y[LAGS:]))
    return [
        free_run(lambda row: float(row @ weights[:-1] + weights[-1]), test),
        free_run(lambda row: float(np.asarray(trees.predict(row[None], num_threads=1))[0]), test),
    ]


def main() -> None:
    args = arguments(__doc__)
    test = pd.read_csv(args.tables / "plant-new.csv")
    print("| Trained on | opticom | Linear ARX | LightGBM |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        for name in ("plant.csv", "plant-noisy.csv"):
            train = pd.read_csv(args.tables / name)
            run([args.opticom, "fit", "-", "--lags", str(LAGS), "-o", model], train)
            ours = frame([args.opticom, "simulate", model, "-"], test)["prediction"].to_numpy()
            errors = [np.sqrt(np.mean((y - test["y"].to_numpy())[LAGS:] ** 2)) for y in [ours, *peers(train, test)]]
            print(f"| `{name}` | {' | '.join(f'{error:.3f}' for error in errors)} |")


if __name__ == "__main__":
    main()
