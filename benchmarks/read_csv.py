"""Times our CSV reader beside pyarrow.csv, on one thread and on two. Needs numpy and pyarrow."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

ROOT = Path(__file__).resolve().parent.parent
RUNS = 5


def tables() -> Iterator[tuple[str, pa.Table]]:
    rng = np.random.default_rng(0)
    rows = 2_000_000
    yield "8 columns of 17 digits", pa.table({f"c{i}": rng.normal(size=rows) for i in range(8)})
    yield "10 columns of 4 digits", pa.table({f"c{i}": rng.normal(0, 30, rows).round(2) for i in range(10)})
    yield "1,000 columns of 6 digits", pa.table({f"c{i}": rng.normal(size=20_000).round(5) for i in range(1000)})
    times = np.datetime64("2020-01-01", "s") + rng.integers(0, 10**8, rows)
    labels = np.array([f"label {i}" for i in range(300)])[rng.integers(0, 300, rows)]
    numbers = {f"c{i}": rng.normal(size=rows).round(4) for i in range(4)}
    yield "A timestamp, a quoted label, 4 numbers", pa.table({"time": times, "label": labels, **numbers})


def ours(path: Path, threads: int) -> float:
    """The CPU seconds of the whole process."""
    before = os.times()
    program = ROOT / "target/release/examples/read_table"
    subprocess.run([program, path], env={"RAYON_NUM_THREADS": str(threads)}, check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def theirs(path: Path, threads: int) -> float:
    """The CPU seconds of the call alone."""
    pa.set_cpu_count(threads)
    before = time.process_time()
    pyarrow.csv.read_csv(path, read_options=pyarrow.csv.ReadOptions(use_threads=threads > 1))
    return time.process_time() - before


def main() -> None:
    subprocess.run(["cargo", "build", "--release", "-p", "opticom-io", "--example", "read_table"], cwd=ROOT, check=True)
    print(f"| Table | MiB | Threads | opticom | pyarrow {pa.__version__} |\n| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table in tables():
            pyarrow.csv.write_csv(table, path)
            for threads in (1, 2):
                seconds = np.min([(ours(path, threads), theirs(path, threads)) for _ in range(RUNS)], axis=0)
                print(f"| {name} | {path.stat().st_size >> 20} | {threads} | {seconds[0]:.2f} | {seconds[1]:.2f} |")


if __name__ == "__main__":
    main()
