import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from opticom import OpticomClassifier, OpticomRegressor


def rows(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.random(400), "b": rng.random(400), "kind": rng.choice(["p", "q"], 400)})
    return X, X["a"] + X["b"] ** 2 + (X["kind"] == "p") + rng.normal(0, 0.1 * seed, 400)


(X, y), (X_valid, y_valid) = rows(1), rows(3)
weights = np.random.default_rng(0).random(400)


def test_columns_match_by_name_and_rows_count_by_weight():
    model = OpticomRegressor().fit(X, y, eval_set=[(X_valid[["kind", "b", "a"]], y_valid, weights)])
    expected = metrics.mean_squared_error(y_valid, model.predict(X_valid), sample_weight=weights)
    assert_allclose(model.estimated_loss_, expected)
    assert "400 validation rows" in model.summary()


def test_classes_are_matched_by_label():
    def grades(values):
        return np.array(["low", "middle", "high"])[np.digitize(values, [1.0, 1.7])]

    upper = y_valid > 1.0
    model = OpticomClassifier(effort="fast").fit(X, grades(y), eval_set=(X_valid[upper], grades(y_valid[upper])))
    expected = metrics.log_loss(grades(y_valid[upper]), model.predict_proba(X_valid[upper]), labels=model.classes_)
    assert_allclose(model.estimated_loss_, expected)


def test_each_target_is_measured_on_its_own_rows():
    both = np.column_stack([y_valid, np.where(weights < 0.5, np.nan, 1000 * y_valid)])
    model = OpticomRegressor(effort="fast").fit(X, np.column_stack([y, 1000 * y]), eval_set=(X_valid, both))
    expected = np.sqrt(np.nanmean((model.predict(X_valid) - both) ** 2, axis=0))
    assert_allclose([own["estimated_rmse"] for own in model.report_["heads"]], expected)
    std = model.predict(X_valid, return_std=True)[1]
    assert_allclose(np.sqrt(np.mean(std**2, axis=0)), expected, rtol=0.15)


def test_an_exposure_is_needed_there_too():
    counts = np.random.default_rng(0).poisson(5 * weights * np.exp([y, y_valid]))
    model = OpticomRegressor(effort="fast")
    with pytest.raises(ValueError, match="exposure"):
        model.fit(X, counts[0], exposure=weights, eval_set=(X_valid, counts[1]))
    model.fit(X, counts[0], exposure=weights, eval_set=(X_valid, counts[1], None, weights))
    expected = metrics.mean_poisson_deviance(counts[1], model.predict(X_valid, exposure=weights))
    assert_allclose(model.estimated_loss_, expected)


@pytest.mark.parametrize("settings", [{"quantiles": [0.1, 0.5, 0.9], "effort": "fast"}, {"level": 1}, {"lags": 1}])
def test_other_kinds_of_fit_are_measured(settings):
    model = OpticomRegressor(**settings).fit(X[["a", "b"]], y, eval_set=(X_valid[["a", "b"]], y_valid + 10))
    assert_allclose(model.report_["estimated_rmse"], 10, rtol=0.15)


@pytest.mark.parametrize(
    ("eval_set", "message"),
    [
        (X_valid, "one tuple"),
        ([(X, y), (X_valid, y_valid)], "one tuple"),
        ((np.ones((3, 2)), [1, 2, 3]), "2 columns"),
        ((X_valid, np.full(400, np.nan)), "eval_set: "),
    ],
)
def test_a_wrong_set_is_refused(eval_set, message):
    with pytest.raises(ValueError, match=message):
        OpticomRegressor(effort="fast").fit(X, y, eval_set=eval_set)
