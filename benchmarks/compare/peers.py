"""Accuracy and speed beside other libraries, on the Friedman sets and folders of tables.

Each result is kept, so a run that was stopped goes on where it ended, and after a change to opticom only opticom runs
again. The report shows every kept result of the chosen sets.
"""

import argparse
import hashlib
import importlib
import sys
import time
import warnings
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from opticom import _native

from . import sets
from .contenders import CONTENDERS
from .plot import plot
from .report import Report
from .results import Result, Results
from .shared import PAGE, TARGET, least_seconds, numbers, publish, some_of
from .tasks import ERRORS, Task

# Test rows are repeated up to this many for the rate of prediction.
BATCH_ROWS = 10_000


@cache
def version(contender: str) -> str:
    package = CONTENDERS[contender].package
    build = f"+{hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()[:8]}" if package == "opticom" else ""
    return f"{importlib.import_module(package).__version__}{build}"


def digest(data: sets.Split) -> str:
    return hashlib.sha256(pd.util.hash_pandas_object(data.X.assign(y=data.y.values)).to_numpy().tobytes()).hexdigest()[
        :8
    ]


def measure(name: str, data: sets.Split, contender: str, threads: int, split: int) -> Result:
    reads_dates = CONTENDERS[contender].package == "opticom"
    X, X_test = (rows if reads_dates else sets.with_calendar(rows) for rows in (data.X, data.X_test))
    batch = pd.concat([X_test] * -(-BATCH_ROWS // len(X_test)))
    with threadpool_limits(threads), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        wall, cpu = time.perf_counter(), time.process_time()
        fitted = CONTENDERS[contender].fit(X, data.y, threads)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        predictions = fitted.predict(X_test)
        seconds = least_seconds(lambda: fitted.predict(batch), budget=0.2)
    if fitted.opticom is not None:
        fitted.opticom.save(file := TARGET / "peers.opticom")
    estimate = "estimated_rmse" if data.y.task == "regression" else "estimated_loss"
    return Result(
        set=name,
        contender=contender,
        threads=threads,
        split=split,
        version=version(contender),
        data=digest(data),
        rows=len(data.X),
        inputs=data.X.shape[1],
        error=data.y_test.error(predictions),
        excess_mse=None if data.truth is None else float(np.mean((predictions - data.truth) ** 2)),
        fit_seconds=wall,
        fit_cpu_seconds=cpu,
        rows_per_second=len(batch) / seconds,
        model_bytes=None if fitted.opticom is None else file.stat().st_size,
        estimated_error=None if fitted.opticom is None else fitted.opticom.report_[estimate],
    )


def main() -> None:
    parser = argparse.ArgumentParser("cargo xtask peers", description=__doc__)
    add = parser.add_argument
    add("tables", nargs="*", type=Path, help="folders of .csv or .csv.gz files, each with its target last")
    add("--task", choices=list(ERRORS), help="default: classes if the targets are labels, and else regression")
    add("--sets", type=lambda text: text.split(","), help="names such as friedman1,concrete (default: all)")
    add("--peers", type=some_of(CONTENDERS), default=list(CONTENDERS), help=f"some of {', '.join(CONTENDERS)}")
    add("--threads", type=numbers, default=[1], help="such as 1,2 (default: 1)")
    add("--splits", type=int, default=1, help="the splits to average over (default: 1)")
    add("--again", action="store_true", help="measure even what has a kept result")
    add("--results", type=Path, help="where results are kept (default: under target/)")
    add("--docs", action="store_true", help="write the report into docs/benchmarks.md, and its plot beside it")
    args = parser.parse_args()
    files = dict(sorted(own for folder in args.tables for own in sets.tables_in(folder).items()))
    if args.tables and not files:
        parser.error("the folders have no .csv or .csv.gz file")
    task: Task = args.task or (sets.task_of(next(iter(files.values()))) if files else "regression")
    section = "peers" if task == "regression" else task
    known = [*files, *sets.FRIEDMAN] if task == "regression" else list(files)
    if not set(names := args.sets or known) <= set(known):
        parser.error(f"the sets are {','.join(known)}")

    results = Results(args.results or TARGET / f"{section}.jsonl", args.splits)
    for name, split in product(names, range(args.splits)):
        data = sets.table(files[name], split, task) if name in files else sets.friedman(name, split)
        for threads in args.threads:
            for contender in [peer for peer in args.peers if task in CONTENDERS[peer].tasks]:
                kept = results.on_split(name, contender, threads, split)
                if args.again or kept is None or (kept.version, kept.data) != (version(contender), digest(data)):
                    results.add(result := measure(name, data, contender, threads, split))
                    line = f"{name}, {contender}, {threads} threads: {result.error:.5g} in {result.fit_seconds:.2f} s"
                    print(line, file=sys.stderr)

    report = Report(results, names, args.threads, task)
    picture = (PAGE.parent if args.docs else TARGET) / "peers.svg"
    text = report.markdown(picture.name if task == "regression" and plot(report, picture) else None)
    print(text)
    if args.docs:
        publish(section, text)


if __name__ == "__main__":
    main()
