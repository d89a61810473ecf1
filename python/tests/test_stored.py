"""Parquet files as pandas, Dask and Spark write them, read by the command."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def table(numbers):
    return pd.DataFrame(numbers[0][:, :2], columns=["a", "b"]).assign(y=numbers[1])


@pytest.fixture
def fit(tmp_path):
    """Stores a table, and returns the fit's report or its message."""

    def run(table, damage=bytes, **options):
        path = tmp_path / "t.parquet"
        pq.write_table(pa.Table.from_pandas(table), path, **options)
        path.write_bytes(damage(path.read_bytes()))
        words = ["-m", "opticom", "fit", path, "-o", tmp_path / "m", "--effort", "fast", "--json"]
        done = subprocess.run([sys.executable, *words], capture_output=True, encoding="utf-8", timeout=120)
        return done.stderr if done.returncode else json.loads(done.stdout)

    return run


@pytest.mark.parametrize(("name", "inputs"), [("plot", "plot a b"), ("__null_dask_index__", "a b"), (None, "a b")])
def test_a_stored_index_is_not_the_target(table, fit, name, inputs):
    report = fit(table.set_axis(pd.Index(table.a.to_numpy() ** 2, name=name)))
    assert (report["target"], [entry["name"] for entry in report["inputs"]]) == ("y", inputs.split())


def test_int96_dates_keep_their_century(table, fit):
    days = np.datetime64("1600-01-01", "us") + np.arange(len(table)) * np.timedelta64(365, "D")
    found = fit(table.assign(a=days), use_deprecated_int96_timestamps=True, store_schema=False)["inputs"][0]
    assert [found["min"], found["max"]] == days[[0, -1]].astype("M8[s]").astype(float).tolist()


def test_a_page_must_match_its_checksum(table, fit):
    cell = table.y.to_numpy()[50].tobytes()
    message = fit(table, lambda file: file.replace(cell, bytes(8)), write_page_checksum=True, compression="none")
    assert "checksum" in message.lower()
