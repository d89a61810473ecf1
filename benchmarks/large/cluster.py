"""Time, traffic and excess error of a fit on two local Dask workers, beside `lightgbm.dask`.

Run `python benchmarks/large/cluster.py [PARTITIONS]` on Linux. Each partition has a million rows. Traffic is all that
crosses the loopback device, so nothing else should use it.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.array as da
import friedman
import numpy as np
from distributed import Client, LocalCluster, wait
from lightgbm.dask import DaskLGBMRegressor

from opticom.dask import DaskOpticomRegressor


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())


def block(block_id: tuple[int, int]) -> friedman.Floats:
    return friedman.block(block_id[0])


def measure(name: str, fit: Callable[[], Any]) -> Any:
    began, before = time.perf_counter(), loopback_bytes()
    model = fit()
    seconds, traffic = time.perf_counter() - began, loopback_bytes() - before
    exact = friedman.exact().to_numpy()
    excess = np.mean((model.to_local().predict(exact[:, :5]) - exact[:, 5]) ** 2)
    print(f"{name}: {seconds:.1f} s, {traffic / 1e6:.1f} MB, excess MSE {excess:.2g}", flush=True)
    return model


def main() -> None:
    partitions = int(sys.argv[1]) if len(sys.argv) > 1 else 10
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet
    )
    with cluster, Client(cluster) as client:
        rows = da.map_blocks(block, chunks=((friedman.BLOCK,) * partitions, (6,)), meta=np.empty((0, 0))).persist()
        wait(rows)
        X, y = rows[:, :5], rows[:, 5]
        model = measure("opticom", lambda: DaskOpticomRegressor(client=client).fit(X, y))
        for number, (sent, returned) in enumerate(model.passes_, 1):
            print(f"  pass {number}: {sent} bytes to each worker, {returned} from each partition")
        measure("LightGBM", lambda: DaskLGBMRegressor(client=client, verbose=-1).fit(X, y))


if __name__ == "__main__":
    main()
