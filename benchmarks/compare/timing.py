"""The time of every operation through Rust, the command line and Python, beside CatBoost and LightGBM.

Each figure is the least wall time of the runs that start within half a second. The command's include starting it,
reading the CSV file and writing the result; the others work on rows in memory.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import catboost
import lightgbm
import numpy as np
import polars as pl
from numpy.typing import NDArray

from opticom import OpticomClassifier, OpticomRegressor, load

from .shared import TARGET, figure, least_seconds, machine, markdown, numbers, publish, some_of
from .tasks import Floats

OPERATIONS = ["fit", "fit-fast", "predict", "one-row", "gradient", "contributions", "explain", "load", "save"]
LOSSES: dict[str, Any] = {
    f"fit-{loss}": loss for loss in ("poisson", "tweedie", "gamma", "absolute", "huber", "quantile")
}
CLASSES = {f"fit-{count}-classes": count for count in (2, 10)}
OPERATIONS += [*LOSSES, *CLASSES]
# One-row predictions go through this many different rows, as in `benchmarks/src/main.rs`.
SINGLE_ROWS = 200

Work: TypeAlias = dict[str, Callable[[], object]]


def make_table(rows: int, inputs: int) -> tuple[Floats, Floats]:
    """The cycle time of a piston, with five of its inputs varied and 2 % noise. Further inputs are irrelevant."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(rows, inputs))
    X.round(4, out=X)
    low, high = np.array([[30, 0.005, 0.002, 1000, 90_000], [60, 0.020, 0.010, 5000, 110_000]])
    mass, area, volume, spring, pressure = (low + (high - low) * X[:, :5]).T
    force, gas = pressure * area + 19.62 * mass - spring * volume / area, pressure * volume * 293 / 350
    stroke = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * gas) - force)
    y = 2 * np.pi * np.sqrt(mass / (spring + area**2 * gas / stroke**2))
    return X, (y + 0.02 * y.std() * rng.normal(size=rows)).round(6)


@dataclass
class Case:
    """One table, and the files through which the ways share it and its model."""

    X: Floats
    y: Floats
    threads: int
    folder: Path

    def target(self, classes: int) -> NDArray[Any]:
        """The target, or with any `classes` the label of its quantile."""
        if not classes:
            return self.y
        ranks = np.digitize(self.y, np.quantile(self.y, np.arange(1, classes) / classes))
        return np.array([f"class {rank}" for rank in range(classes)])[ranks]

    def table_file(self, classes: int = 0) -> Path:
        if not (file := self.folder / f"table-{classes}.csv").exists():
            names = [f"x{position}" for position in range(self.X.shape[1])]
            pl.DataFrame(self.X, schema=names, orient="row").with_columns(y=self.target(classes)).write_csv(file)
        return file

    def model_file(self) -> Path:
        if not (file := self.folder / "model.opticom").exists():
            OpticomRegressor(n_jobs=self.threads).fit(self.X, self.y).save(file)
        return file

    def timed(self, work: Work, operations: Sequence[str]) -> dict[str, float]:
        seconds = {name: least_seconds(work[name]) for name in operations if name in work}
        return {name: time / self.singles() if name == "one-row" else time for name, time in seconds.items()}

    def singles(self) -> int:
        return min(SINGLE_ROWS, len(self.X))

    def row_by_row(self, predict: Callable[[Floats], object]) -> Callable[[], object]:
        rows = list(self.X[:SINGLE_ROWS, None])
        return lambda: [predict(row) for row in rows]


def through_rust(case: Case, operations: Sequence[str]) -> dict[str, float]:
    def run(table: Path, operations: Sequence[str]) -> dict[str, float]:
        program = [TARGET / "release" / "time-library", table, case.model_file(), str(case.threads)]
        lines = subprocess.check_output([*map(str, program), *operations], text=True).splitlines()
        return {name: float(seconds) for name, seconds in map(str.split, lines)}

    seconds = run(case.table_file(), [name for name in operations if name not in CLASSES])
    return seconds | {
        name: run(case.table_file(CLASSES[name]), ["fit"])["fit"] for name in operations if name in CLASSES
    }


def through_command(case: Case, operations: Sequence[str]) -> dict[str, float]:
    table, model, out = case.table_file(), case.model_file(), case.folder / "out"
    lines: dict[str, list[str | Path]] = {
        "fit": ["fit", table, "-o", out],
        "fit-fast": ["fit", table, "-o", out, "--effort", "fast"],
        "predict": ["predict", model, table, "-o", out],
        "gradient": ["predict", model, table, "-o", out, "--gradient"],
        "contributions": ["predict", model, table, "-o", out, "--contributions"],
        "explain": ["explain", model, "-o", out],
        "load": ["inspect", model],
        **{name: ["fit", table, "-o", out, "--loss", loss] for name, loss in LOSSES.items()},
        **{name: ["fit", case.table_file(CLASSES[name]), "-o", out] for name in operations if name in CLASSES},
    }

    def run(words: list[str | Path]) -> None:
        program = [str(TARGET / "release" / "opticom"), f"--threads={case.threads}"]
        subprocess.run([*program, *words], check=True, capture_output=True)

    return case.timed({name: partial(run, words) for name, words in lines.items()}, operations)


def through_python(case: Case, operations: Sequence[str]) -> dict[str, float]:
    X, file = case.X, case.model_file()
    model = load(file).set_params(n_jobs=case.threads)
    work: Work = {
        "fit": lambda: OpticomRegressor(n_jobs=case.threads).fit(X, case.y),
        "fit-fast": lambda: OpticomRegressor(effort="fast", n_jobs=case.threads).fit(X, case.y),
        "predict": lambda: model.predict(X),
        "one-row": case.row_by_row(model.predict),
        "gradient": lambda: model.gradient(X),
        "contributions": lambda: model.contributions(X),
        "explain": model.explain,
        "load": lambda: load(file),
        "save": lambda: model.save(file),
        **{
            name: partial(OpticomRegressor(n_jobs=case.threads, loss=loss).fit, X, case.y)
            for name, loss in LOSSES.items()
        },
        **{
            name: partial(OpticomClassifier(n_jobs=case.threads).fit, X, case.target(CLASSES[name]))
            for name in operations
            if name in CLASSES
        },
    }
    return case.timed(work, operations)


def through_catboost(case: Case, operations: Sequence[str]) -> dict[str, float]:
    file, threads = str(case.folder / "model.cbm"), case.threads
    model = catboost.CatBoostRegressor(thread_count=threads, verbose=0, allow_writing_files=False)
    fit = least_seconds(lambda: model.fit(case.X, case.y))
    model.save_model(file)
    work: Work = {
        "predict": lambda: model.predict(case.X, thread_count=threads),
        "one-row": case.row_by_row(lambda row: model.predict(row[0], thread_count=1)),
        "load": lambda: catboost.CatBoostRegressor().load_model(file),
        "save": lambda: model.save_model(file),
    }
    return {"fit": fit} | case.timed(work, operations)


def through_lightgbm(case: Case, operations: Sequence[str]) -> dict[str, float]:
    """Its fit stands beside both of opticom's. It predicts through `Booster`, which is faster than the estimator."""
    file, threads = case.folder / "model.txt", case.threads
    model = lightgbm.LGBMRegressor(n_jobs=threads, verbose=-1)
    fit = least_seconds(lambda: model.fit(case.X, case.y))
    booster = model.booster_.save_model(file)
    work: Work = {
        "predict": lambda: booster.predict(case.X, num_threads=threads),
        "one-row": case.row_by_row(lambda row: booster.predict(row, num_threads=1)),
        "load": lambda: lightgbm.Booster(model_file=file),
        "save": lambda: booster.save_model(file),
    }
    return {"fit": fit, "fit-fast": fit} | case.timed(work, operations)


WAYS = {
    "rust": ("Rust", through_rust),
    "command": ("Command", through_command),
    "python": ("Python", through_python),
    "catboost": ("CatBoost", through_catboost),
    "lightgbm": ("LightGBM", through_lightgbm),
}


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    unit, size = ("s", 1.0) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{figure(seconds / size)} {unit}"


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask timing", description=__doc__)
    add = parser.add_argument
    add("--rows", type=numbers, default=[200, 20_000, 2_000_000], help="(default: 200,20000,2000000)")
    add("--inputs", type=numbers, default=[5, 20, 200], help="5 or more (default: 5,20,200)")
    add("--threads", type=numbers, default=[1], help="such as 1,2 (default: 1)")
    add("--operations", type=some_of(OPERATIONS), default=OPERATIONS, help=f"some of {', '.join(OPERATIONS)}")
    add("--ways", type=some_of(WAYS), default=list(WAYS), help=f"some of {', '.join(WAYS)}")
    add("--max-cells", type=float, default=float("inf"), help="leave out tables with more rows × inputs, such as 5e7")
    add("--docs", action="store_true", help="write the table into docs/benchmarks.md")
    args = parser.parse_args()
    if min(args.inputs) < 5:
        parser.error("the tables have at least 5 inputs")

    lines: dict[str, list[list[str]]] = {operation: [] for operation in args.operations}
    for rows, inputs in itertools.product(args.rows, args.inputs):
        if rows * inputs > args.max_cells:
            continue
        X, y = make_table(rows, inputs)
        with tempfile.TemporaryDirectory(dir=TARGET) as folder:
            for threads in args.threads:
                columns = [WAYS[way][1](Case(X, y, threads, Path(folder)), args.operations) for way in args.ways]
                for operation in args.operations:
                    times = [duration(column.get(operation)) for column in columns]
                    lines[operation].append([operation, f"{rows:,}", f"{inputs:,}", str(threads), *times])
                    print(*lines[operation][-1], sep="\t", file=sys.stderr)

    header = ["Operation", "Rows", "Inputs", "Threads", *(WAYS[way][0] for way in args.ways)]
    text = f"{markdown(header, itertools.chain(*lines.values()))}\n\nLeast wall times on {machine()}."
    print(text)
    if args.docs:
        publish("timing", text)


if __name__ == "__main__":
    main()
