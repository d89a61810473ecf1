#!/usr/bin/env python3
"""90 % intervals beside conformalised quantile regression with LightGBM, on tables of 5,000 rows or more."""

import math
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
from common import Split, Vector, arguments, frame, geometric_mean, inputs, run, splits, target

COVERAGE = 0.9


def conformalised_quantiles(split: Split) -> tuple[Vector, Vector]:
    """Default LightGBM at both quantiles, widened by the conformal score of an eighth of the training rows."""
    held = np.random.RandomState(1).permutation(len(split.train)) % 8 == 0
    learn, calibrate = split.train[~held], split.train[held]
    models = [
        lightgbm.LGBMRegressor(objective="quantile", alpha=level, n_jobs=1, verbose=-1).fit(
            inputs(learn), target(learn)
        )
        for level in ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)
    ]
    low, high = (np.asarray(model.predict(inputs(calibrate))) for model in models)
    scores = np.sort(np.maximum(low - target(calibrate), target(calibrate) - high))
    margin = scores[math.ceil(COVERAGE * (len(scores) + 1)) - 1]
    low, high = (np.asarray(model.predict(inputs(split.test))) for model in models)
    return low - margin, high + margin


def measure(low: Vector, high: Vector, actual: Vector) -> tuple[float, float]:
    return float(np.mean((low <= actual) & (actual <= high))), float(np.mean(high - low))


def main() -> None:
    args, ratios = arguments(__doc__), []
    print("| Table | Coverage | LightGBM's coverage | Mean width over LightGBM's |")
    print("| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        for split in splits(args.tables, fewest_rows=5000):
            run([args.opticom, "fit", "-", "-o", model], split.train)
            ends = frame([args.opticom, "predict", model, "-", "--interval", str(COVERAGE)], split.test)
            ours = measure(ends["lower"].to_numpy(), ends["upper"].to_numpy(), target(split.test))
            theirs = measure(*conformalised_quantiles(split), target(split.test))
            ratios.append(ours[1] / theirs[1])
            print(f"| {split.name} | {ours[0]:.1%} | {theirs[0]:.1%} | {ratios[-1]:.2f} |", flush=True)
    print(f"| geometric mean | | | {geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
