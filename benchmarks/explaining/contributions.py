#!/usr/bin/env python3
"""Per-row contributions beside LightGBM's pred_contrib: CPU microseconds a row on one thread, both at their defaults.

opticom's time is that of the whole command, with loading the model, reading the rows and writing the CSV.
"""

import json
import tempfile
import time
from pathlib import Path

import lightgbm
from common import arguments, geometric_mean, inputs, run, splits, target

ROWS = 5000


def main() -> None:
    args, ratios = arguments(__doc__), []
    print("| Table | opticom, µs | LightGBM, µs | Speed-up | Sampling error / deviation |")
    print("| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        for split in splits(args.tables):
            rows = split.test.sample(ROWS, replace=True, random_state=0)
            run([args.opticom, "fit", "-", "-o", model], split.train)
            _, ours = run([args.opticom, "predict", model, "-", "--contributions", "--threads", "1"], rows)
            explanation = json.loads(run([args.opticom, "explain", model, "--json"], rows)[0])
            error = explanation["contribution_error"] / target(split.train).std()
            trees = lightgbm.LGBMRegressor(n_jobs=1, verbose=-1).fit(inputs(split.train), target(split.train))
            started = time.process_time()
            trees.predict(inputs(rows), pred_contrib=True)
            theirs = time.process_time() - started
            ratios.append(theirs / ours)
            times = f"{1e6 * ours / ROWS:.0f} | {1e6 * theirs / ROWS:.0f}"
            print(f"| {split.name} | {times} | {ratios[-1]:.1f} | {error:.1%} |", flush=True)
    print(f"| geometric mean | | | {geometric_mean(ratios):.1f} | |")


if __name__ == "__main__":
    main()
