"""Default fits to a few runs of smooth functions, beside scikit-learn's Gaussian process, on one thread.

Errors are those of the value and of the gradient at 4,000 random points without noise, over the process's.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean, mean, median

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from threadpoolctl import threadpool_limits

from opticom import OpticomRegressor

from .functions import FUNCTIONS, Function
from .shared import figure, machine, markdown, publish, some_of
from .tasks import Floats

# The rows, and the noise as a share of the function's standard deviation.
DESIGNS = {"100 exact rows": (100, 0.0), "400 exact rows": (400, 0.0), "400 rows, 1 % noise": (400, 0.01)}
# Smaller ratios count as this one in a mean, so that a polynomial that is met exactly does not decide it.
FLOOR = 0.1


@dataclass
class Outcome:
    value: float
    gradient: float
    speed: float
    coverage: float


def slopes(predict: Callable[[Floats], Floats], points: Floats) -> Floats:
    steps = 1e-4 * np.eye(points.shape[1])
    return np.array([predict(points + step) - predict(points - step) for step in steps]).T / 2e-4


def size(errors: Floats) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def compare(function: Function, rows: int, noise: float, seed: int) -> Outcome:
    rng, width = np.random.default_rng([seed, rows]), len(function.ranges)
    strata = rng.permuted(np.tile(np.arange(rows), (width, 1)), axis=1).T
    x, new = (strata + rng.random((rows, width))) / rows, rng.uniform(1e-4, 1 - 1e-4, (4000, width))
    truth, gradient = function(new), slopes(function, new)
    y, noisy = (own + noise * truth.std() * rng.normal(size=len(own)) for own in (function(x), truth))
    kernel = ConstantKernel(1, (1e-2, 1e5)) * RBF(np.full(width, 0.5), (1e-2, 1e3)) + WhiteKernel(1e-2, (1e-9, 1))
    ours, process, seconds = OpticomRegressor(n_jobs=1), GaussianProcessRegressor(kernel, normalize_y=True), []
    for model in (ours, process):
        start = time.process_time()
        model.fit(x, y)
        seconds.append(time.process_time() - start)
    low, high = ours.predict_interval(new, 0.9).T
    return Outcome(
        size(ours.predict(new) - truth) / size(process.predict(new) - truth),
        size(ours.gradient(new) - gradient) / size(slopes(process.predict, new) - gradient),
        seconds[1] / seconds[0],
        float(np.mean((low <= noisy) & (noisy <= high))),
    )


def tables(outcomes: dict[str, list[Outcome]]) -> str:
    pair = "{:.2f} / {:.2f}".format
    rows = [[name, *(pair(own.value, own.gradient) for own in all_)] for name, all_ in outcomes.items()]
    designs = list(zip(*outcomes.values(), strict=True))

    def summary(name: str, of: Callable[[list[float]], float]) -> list[str]:
        return [name, *(pair(of([o.value for o in own]), of([o.gradient for o in own])) for own in designs)]

    def coverage(own: list[float]) -> str:
        return f"{100 * mean(own):.0f} % ({100 * min(own):.0f} to {100 * max(own):.0f})"

    rows += [
        summary("**geometric mean**", geometric_mean),
        summary(f"**the same, none below {FLOOR}**", lambda own: geometric_mean(max(ratio, FLOOR) for ratio in own)),
        summary("**median**", median),
        ["**times as fast to fit**", *(figure(geometric_mean(o.speed for o in own)) for own in designs)],
        ["**90 % intervals cover**", *(coverage([o.coverage for o in own]) for own in designs)],
    ]
    return f"{markdown(['Value / gradient', *DESIGNS], rows)}\n\nMeasured on: {machine()}."


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask surrogates", description=__doc__)
    parser.add_argument("--functions", type=some_of(FUNCTIONS), default=list(FUNCTIONS), help="default: all")
    parser.add_argument("--seed", type=int, default=0, help="of the Latin hypercubes and the noise")
    parser.add_argument("--docs", action="store_true", help="write the table into docs/benchmarks.md")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        text = tables(
            {name: [compare(FUNCTIONS[name], *own, args.seed) for own in DESIGNS.values()] for name in args.functions}
        )
    print(text)
    if args.docs:
        publish("surrogates", text)


if __name__ == "__main__":
    main()
