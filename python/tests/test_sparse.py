import numpy as np
import onnxruntime
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, linear_model, metrics

import opticom
from opticom import OpticomClassifier, OpticomRegressor

rng = np.random.default_rng(0)
X = sparse.random(6000, 1000, density=0.008, format="csr", random_state=0)
X.data = np.ceil(2 * X.data)
scores = X @ rng.normal(size=(1000, 3)) / 2
y = scores[:, 0] + rng.normal(size=6000)
train, test = slice(5000), slice(5000, None)


@pytest.fixture(scope="module")
def model():
    return OpticomRegressor().fit(X[train], y[train])


def test_every_form_gives_the_same_predictions(model):
    expected, entries = model.predict(X[test].toarray()), X[test].tocoo()
    halves = sparse.coo_array(
        (np.tile(entries.data / 2, 2), (np.tile(entries.row, 2), np.tile(entries.col, 2))), entries.shape
    )
    frame = pd.DataFrame(
        {t: pd.arrays.SparseArray(column, fill_value=0) for t, column in enumerate(X[test].toarray().T)}
    )
    for form in [X[test], X[test].tocsc().astype(np.int8), sparse.lil_array(X[test]), halves, frame]:
        assert_allclose(model.predict(form), expected, atol=1e-9)
    assert len(halves.data) == 2 * entries.nnz
    session = onnxruntime.InferenceSession(model.export(to="onnx"))
    assert_allclose(session.run(None, {"x": X[test].toarray()})[0].ravel(), expected, atol=1e-6)


def test_few_columns_are_learned_as_dense_ones():
    own, dense = (OpticomRegressor(effort="fast").fit(form, y) for form in (X[:, :20], X[:, :20].toarray()))
    assert_array_equal(own.predict(X[:, :20]), dense.predict(X[:, :20].toarray()))


def test_the_estimate_and_the_intervals_hold(model):
    assert model.report_["estimated_rmse"] == pytest.approx(np.std(model.predict(X[test]) - y[test]), rel=0.1)
    lower, upper = model.predict_interval(X[test], 0.9).T
    assert np.mean((lower < y[test]) & (y[test] < upper)) == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("count", [2, 3])
def test_classes_are_level_with_the_best_logistic_regression(count):
    labels = (scores + np.random.default_rng(1).gumbel(size=scores.shape))[:, :count].argmax(axis=1)
    peers = [linear_model.LogisticRegression(C=C, max_iter=500) for C in (0.1, 0.3, 1)]
    fits = [own.fit(X[train], labels[train]) for own in [OpticomClassifier(), *peers]]
    own, *others = (metrics.log_loss(labels[test], fit.predict_proba(X[test])) for fit in fits)
    assert own < 1.02 * min(others)


def test_counts_and_quantiles():
    rates = np.exp(scores[:, 0] / 3)
    counts = np.random.default_rng(1).poisson(5 * rates)
    predicted = OpticomRegressor(loss="poisson").fit(X[train], counts[train]).predict(X[test])
    assert np.corrcoef(np.log(predicted), scores[test, 0])[0, 1] > 0.95
    bands = OpticomRegressor(quantiles=[0.1, 0.9]).fit(X[train], y[train]).predict_quantiles(X[test])
    assert_allclose(np.mean(y[test, None] < bands, axis=0), [0.1, 0.9], atol=0.04)
    assert np.mean(bands[:, 1] - bands[:, 0]) < 3.3


def test_a_libsvm_file_gives_the_same_model(model, python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    datasets.dump_svmlight_file(X[train], y[train], "train.svm")
    datasets.dump_svmlight_file(X[test][:30], y[test][:30], "test.svm")
    python("-m", "opticom", "fit", "train.svm", "-o", "m")
    assert_allclose(opticom.load("m").predict(X[test]), model.predict(X[test]), atol=1e-4)
    python("-m", "opticom", "predict", "m", "test.svm", "--contributions", "--keep", "y", "-o", "out.csv")
    out = pd.read_csv("out.csv")
    assert_allclose(out.filter(regex="contribution|baseline").sum(axis=1), model.predict(X[test][:30]), atol=1e-4)
    assert_allclose(out["y"], y[test][:30])


def test_what_cannot_stay_sparse_is_refused(model):
    with pytest.raises(ValueError, match="rows at a time"):
        model.gradient(sparse.csr_array((300_000, 1000)))
    with pytest.raises(ValueError, match="cannot have lags"):
        OpticomRegressor(lags=1).fit(X, y)
    with pytest.raises(ValueError, match="paper's methods"):
        OpticomRegressor(level=1).fit(X, y)
    with pytest.raises(ValueError, match="infinite"):
        model.predict(sparse.csr_array(([np.inf], ([0], [500])), (1, 1000)))
