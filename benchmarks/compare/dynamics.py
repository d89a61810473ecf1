"""Free runs of default fits with nothing but lags, beside polynomial NARX models that are fitted by least squares.

FOLDER holds NAME-train.csv and any NAME-test*.csv, perhaps gzipped, with the output in the last column. A run starts
from as many measured outputs as there are lags. The peer is the best of the degrees 1 to 3 on each test record.
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd

from opticom import OpticomRegressor

from .shared import figure, machine, markdown, numbers, publish
from .tasks import Floats

# The lags of the records at nonlinearbenchmark.org. Others get --lags.
LAGS = {"cascaded-tanks": 6, "silverbox": 4, "emps": 4, "wiener-hammerstein": 12}
# Higher degrees are left out where they would have more terms.
MOST_TERMS = 400


def regressors(record: Floats, lags: int) -> Floats:
    """For each row with a full history: a 1, the earlier outputs from the newest on, and the inputs."""
    outputs = [record[lags - steps : len(record) - steps, -1] for steps in range(1, lags + 1)]
    inputs = [record[lags - steps : len(record) - steps, :-1] for steps in range(lags + 1)]
    return np.column_stack([np.ones(len(record) - lags), *outputs, *inputs])


def polynomial_runs(train: Floats, test: Floats, lags: int) -> Iterator[Floats]:
    known = regressors(train, lags)
    for degree in (1, 2, 3):
        terms = np.array(list(itertools.combinations_with_replacement(range(known.shape[1]), degree))).T
        if degree > 1 and terms.shape[1] > MOST_TERMS:
            return
        weights = np.linalg.lstsq(known[:, terms].prod(axis=1), train[lags:, -1], rcond=None)[0]
        rows = regressors(test, lags)
        run, history = np.empty(len(rows)), rows[0, 1 : lags + 1]
        for step, row in enumerate(rows):
            row[1 : lags + 1] = history
            run[step] = row[terms].prod(axis=0) @ weights
            history = np.append(run[step], history[:-1])
        yield run


def error(run: Floats, test: Floats) -> float:
    return float(np.nan_to_num(np.sqrt(np.mean((run - test[-len(run) :, -1]) ** 2)), nan=np.inf))


def benchmark(path: Path, name: str, lags: int, seeds: list[int]) -> Iterator[list[str]]:
    train, start = pd.read_csv(path).to_numpy(np.float64), time.perf_counter()
    models = [OpticomRegressor(lags=lags, random_state=seed).fit(train[:, :-1], train[:, -1]) for seed in seeds]
    seconds = (time.perf_counter() - start) / len(seeds)
    for own in sorted(path.parent.glob(f"{name}-test*")):
        test = pd.read_csv(own).to_numpy(np.float64)
        errors = [error(model.simulate(test[:, :-1], test[:, -1])[lags:], test) for model in models]
        with np.errstate(all="ignore"):
            peer = min(error(run, test) for run in polynomial_runs(train, test, lags))
        expected = mean(model.report_["free_run_rmse"] for model in models)
        figures = [min(errors), max(errors), expected, peer, seconds]
        yield [own.name.partition(".")[0].replace("-test", ""), str(lags), *map(figure, figures)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask dynamics", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--lags", type=int, default=6, help="of records that have no usual number")
    parser.add_argument("--seeds", type=numbers, default=[0, 1, 2])
    parser.add_argument("--docs", action="store_true", help="write the table into docs/benchmarks.md")
    args = parser.parse_args()
    paths = {path.name.partition("-train.csv")[0]: path for path in sorted(args.folder.glob("*-train.csv*"))}
    if not paths:
        parser.error(f"{args.folder} has no file named NAME-train.csv")
    rows = [row for name, path in paths.items() for row in benchmark(path, name, LAGS.get(name, args.lags), args.seeds)]
    header = ["Record", "Lags", "Best seed", "Worst seed", "Its own estimate", "Polynomial NARX", "Seconds to fit"]
    print(text := f"{markdown(header, rows)}\n\nMeasured with {len(args.seeds)} seeds on: {machine()}.")
    if args.docs:
        publish("dynamics", text)


if __name__ == "__main__":
    main()
