"""What the comparisons share: tables, their split, and the opticom command."""

import argparse
import io
import resource
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Vector = NDArray[np.float64]


@dataclass
class Split:
    """Four fifths of a table's rows and the other fifth. The target is the last column."""

    name: str
    train: pd.DataFrame
    test: pd.DataFrame


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("tables", type=Path, help="a folder of CSV tables")
    parser.add_argument("--opticom", default="opticom", help="the command to measure")
    return parser.parse_args()


def splits(folder: Path, fewest_rows: int = 0) -> Iterator[Split]:
    for path in sorted(folder.glob("*.csv*")):
        table = pd.read_csv(path)
        table = table[table.iloc[:, -1].notna()]
        table = table.astype({name: "category" for name in table.select_dtypes(exclude="number")})
        test = np.random.RandomState(0).permutation(len(table)) % 5 == 0
        if len(table) >= fewest_rows:
            yield Split(path.name.partition(".")[0], table[~test], table[test])


def inputs(table: pd.DataFrame) -> pd.DataFrame:
    """Under plain names, since LightGBM refuses some characters."""
    return table.iloc[:, :-1].set_axis([f"x{j}" for j in range(table.shape[1] - 1)], axis=1)


def target(table: pd.DataFrame) -> Vector:
    return np.asarray(table.iloc[:, -1], dtype=float)


def run(command: list[str | Path], table: pd.DataFrame) -> tuple[str, float]:
    """Runs a command with a table on standard input, and returns its output and its CPU seconds."""
    text = table.to_csv(index=False)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def frame(command: list[str | Path], table: pd.DataFrame) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(run(command, table)[0]))


def geometric_mean(ratios: list[float]) -> float:
    return float(np.exp(np.mean(np.log(ratios))))
