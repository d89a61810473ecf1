import os
import pickle
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from scipy.stats import norm
from sklearn.base import clone

from opticom import OpticomRegressor
from opticom._partitions import Partitions
from opticom.dask import DaskOpticomClassifier, DaskOpticomRegressor

pytestmark = pytest.mark.filterwarnings("ignore:Sending large graph")

ROWS = 420_000
UNEVEN = (0, 250_000, 3, 0, 100_000, 69_997)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster, Client(cluster) as c:
        yield c


def truth(X):
    return np.sin(3 * X[:, 0] * X[:, 1]) + X[:, 2] ** 2


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(ROWS, 3))
    return X, truth(X) + 0.3 * rng.normal(size=ROWS)


def fit(client, rows):
    X, y = da.from_array(rows[0], chunks=(UNEVEN, 2)), da.from_array(rows[1], chunks=200_000)
    return DaskOpticomRegressor(client=client, effort="fast").fit(X, y)


@pytest.fixture(scope="module")
def spread(client, rows):
    return fit(client, rows)


def test_uneven_partitions_fit_as_well_as_local_rows(spread, rows):
    X = np.random.default_rng(1).uniform(size=(20_000, 3))
    local = OpticomRegressor(effort="fast").fit(*rows)
    excess = [np.mean((model.predict(X) - truth(X)) ** 2) for model in (spread.to_local(), local)]
    assert excess[0] < 1.5 * excess[1] < 0.01 * 0.3**2
    assert spread.report_["rows"] == ROWS
    assert spread.estimated_rmse_ == pytest.approx(0.3, rel=0.02)
    assert spread.passes_


def test_prediction_is_lazy_and_partitioned(spread, rows):
    X = rows[0][:100]
    lazy = spread.predict(da.from_array(X, chunks=((60, 0, 40), 1)))
    assert lazy.chunks == ((60, 0, 40),)
    np.testing.assert_array_equal(lazy.compute(), spread.to_local().predict(X))


def test_it_pickles_and_clones(spread, rows):
    restored = pickle.loads(pickle.dumps(spread))
    np.testing.assert_array_equal(restored.to_local().predict(rows[0][:5]), spread.to_local().predict(rows[0][:5]))
    assert clone(spread).client is spread.client


@pytest.mark.filterwarnings("ignore:column 'id' is not an input")
def test_a_frame_learns_a_label_of_its_last_partition(client, rows):
    frame = pd.DataFrame(rows[0], columns=["a", "b", "c"]).assign(id=np.arange(ROWS), town="Bonn", y=rows[1], w=2.0)
    frame.loc[ROWS - 40 :, "town"] = "Trier"
    frame.loc[ROWS - 40 :, "y"] += 2
    frame.loc[:9, "y"] = np.nan
    parts = dd.from_pandas(frame, npartitions=3)
    X = parts.drop(columns=["y", "w"])
    with pytest.warns(UserWarning, match="without a target were dropped: 10"):
        model = DaskOpticomRegressor(effort="fast").fit(X, parts["y"], sample_weight=parts["w"])
    assert [column["name"] for column in model.report_["skipped_columns"]] == ["id"]
    predictions = model.predict(X).tail(40)
    assert predictions.index.equals(frame.index[-40:])
    assert np.mean(predictions - truth(rows[0][-40:])) == pytest.approx(2, abs=0.2)


def test_codes_heavy_rows_and_large_claims_in_any_partition(client, rows):
    X, rng = rows[0], np.random.default_rng(2)
    y = np.exp(2 * X[:, 0] + 1.5 * rng.normal(size=ROWS))
    coded, weights = np.arange(ROWS) % 20 == 7, np.ones(ROWS)
    weights[-1] = 1e9
    parts = [da.from_array(array, chunks=100_000) for array in (X, np.where(coded, -999, y), weights)]
    with pytest.warns(UserWarning, match="the target -999|outweigh") as caught:
        model = DaskOpticomRegressor(client=client, effort="fast").fit(*parts)
    assert any("-999" in str(warning.message) for warning in caught)
    assert model.report_["rows"] == ROWS - coded.sum()
    predictions = model.to_local().predict(X[~coded])
    assert predictions.sum() == pytest.approx(y[~coded].sum(), rel=0.01)
    assert np.mean(np.abs(predictions / np.exp(2 * X[~coded, 0] + 1.125) - 1)) < 0.05


def test_replicates_in_different_partitions_share_a_fold(client):
    rng = np.random.default_rng(3)
    settings = rng.uniform(size=(ROWS // 20, 6))
    X = np.tile(settings, (20, 1)) + 1e-5 * rng.normal(size=(ROWS, 6))
    y = np.tile(truth(settings) + rng.normal(size=len(settings)), 20)
    model = DaskOpticomRegressor(client=client).fit(da.from_array(X, 100_000), da.from_array(y, 100_000))
    assert model.estimated_rmse_ == pytest.approx(1, rel=0.06)
    new = rng.uniform(size=(5000, 6))
    assert np.std(model.to_local().predict(new) - truth(new)) < 0.1


def test_a_small_table_gives_the_local_model(client, numbers, fitted):
    X, y = numbers
    model = DaskOpticomRegressor(client=client, effort="fast").fit(da.from_array(X, 300), da.from_array(y, 300))
    np.testing.assert_array_equal(model.to_local().predict(X), fitted.predict(X))


@pytest.fixture(scope="module")
def table(numbers):
    return pd.DataFrame(numbers[0], columns=list("abcd")).assign(y=numbers[1])


def assert_paired(X, y, table):
    model = DaskOpticomRegressor(effort="fast").fit(X, y)
    assert model.report_["rows"] == len(table)
    assert model.to_local().score(table, table.y) > 0.99


@pytest.mark.parametrize("method", ["disk", "tasks", "p2p"])
def test_rows_keep_their_targets_after_a_shuffle(client, table, method):
    frame = dd.from_pandas(table, npartitions=12).shuffle("d", shuffle_method=method).reset_index(drop=True)
    assert_paired(frame[list("abc")], frame.y, table)


def test_partitions_in_two_orders_are_paired_by_their_index(client, table):
    frame = dd.from_pandas(table, npartitions=4)
    assert_paired(frame[list("abc")], frame.y.map_partitions(lambda y: y[::-1]), table)
    frame = dd.from_pandas(table.set_axis(table.index // 2), npartitions=4)
    with pytest.raises(ValueError, match="different orders"):
        DaskOpticomRegressor().fit(frame[list("abc")], frame.y.map_partitions(lambda y: y[::-1]))


def test_parquet_files_go_straight_into_a_fit(client, table, tmp_path):
    dd.from_pandas(table, npartitions=8).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    assert_paired(frame.drop(columns="y"), frame.y, table)
    assert_paired(dd.read_parquet(tmp_path, columns=list("abc")), dd.read_parquet(tmp_path, columns=["y"]).y, table)


def test_wrong_arguments_are_named(client, numbers):
    X, y = numbers
    with pytest.raises(TypeError, match="X must be a Dask array"):
        DaskOpticomRegressor().fit(X, y)
    with pytest.raises(ValueError, match="y has 10 rows"):
        DaskOpticomRegressor().fit(da.from_array(X), da.from_array(y[:10]))
    with pytest.raises(ValueError, match="no row has a target"):
        DaskOpticomRegressor().fit(da.from_array(X), da.from_array(y * np.nan))


def test_a_worker_killed_in_mid_fit_changes_nothing(client, rows, spread, monkeypatch):
    tree, calls, pids = Partitions.tree, [], client.run(os.getpid)

    def tree_then_kill(self, merge, results):
        calls.append(tree(self, merge, results))
        if len(calls) == 3:
            # The one with the largest partition, while the second pass is under way.
            os.kill(pids[self._homes[1]], 9)
        return calls[-1]

    monkeypatch.setattr(Partitions, "tree", tree_then_kill)
    survivor = fit(client, rows)
    assert len(calls) > 1 + len(survivor.passes_), "no step was repeated"
    assert survivor.to_local()._model.encode() == spread.to_local()._model.encode()


def test_classes_that_some_partitions_lack(client, rows):
    X = pd.DataFrame(rows[0], columns=["a", "b", "c"])
    # Sorted by a, so that each partition meets the classes in another order.
    frame = X.assign(y=np.array(["mid", "low", "top"])[np.digitize(rows[1], [0.5, 1.3])]).sort_values("a")
    frame.loc[frame.index[-1], "y"] = "rare"
    frame = dd.from_pandas(frame.reset_index(drop=True), npartitions=4)
    model = DaskOpticomClassifier(client=client, effort="fast").fit(frame[["a", "b", "c"]], frame["y"])
    assert model.classes_.tolist() == ["low", "mid", "rare", "top"]
    assert model.passes_
    new = dd.from_pandas(X[:2000], npartitions=2)
    chances = model.predict_proba(new).compute()
    assert np.abs(chances["mid"] - norm.cdf((0.5 - truth(rows[0][:2000])) / 0.3)).mean() < 0.01
    assert (model.predict(new).compute() == chances.idxmax(axis=1)).all()


def test_exposures_and_several_targets(client, rows):
    rng = np.random.default_rng(1)
    years = rng.uniform(0.1, 2, ROWS)
    rates = np.c_[np.exp(truth(rows[0])), 5 * rows[0][:, 0] + 1]
    counts = rng.poisson(years[:, None] * rates).astype(float)
    counts[::3, 1] = np.nan
    X, Y, exposure = (da.from_array(values, chunks=150_000) for values in (rows[0], counts, years))
    model = DaskOpticomRegressor(client=client, effort="fast", monotonic_cst=[0, 0, 1]).fit(X, Y, exposure=exposure)
    predictions = model.predict(X, exposure).compute()
    assert predictions[:, 0].sum() == pytest.approx(counts[:, 0].sum(), rel=1e-3)
    assert np.abs(predictions / years[:, None] / rates - 1).mean() < 0.02


def test_quantiles(client, rows):
    X, y = da.from_array(rows[0], chunks=150_000), da.from_array(rows[1], chunks=150_000)
    model = DaskOpticomRegressor(client=client, effort="fast", quantiles=[0.1, 0.9]).fit(X, y)
    errors = model.predict_quantiles(X).compute() - truth(rows[0])[:, None] - 0.3 * norm.ppf([0.1, 0.9])
    assert np.abs(errors).mean() < 0.3 / 15


def test_the_manuals_example(client, rows, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/large-data.md").read_text("utf-8")
    names = {"client": client, "X": da.from_array(rows[0][:3000], chunks=(1000, 3))}
    names["y"] = da.from_array(rows[1][:3000], chunks=1000)
    monkeypatch.chdir(tmp_path)
    exec(page.split("```python\n")[1].split("```")[0], names)
    assert np.std(names["predictions"].compute() - truth(rows[0][:3000])) < 0.06
    assert (tmp_path / "logs.opticom").exists()
