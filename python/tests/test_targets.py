import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.utils.estimator_checks import parametrize_with_checks

import opticom
from opticom import OpticomClassifier, OpticomRegressor


@pytest.fixture(scope="module")
def X():
    return pd.DataFrame(np.random.default_rng(0).random((900, 3)), columns=["a", "b", "c"])


@pytest.fixture(scope="module")
def grades(X):
    return np.digitize(X["a"] + X["b"] ** 2 + np.random.default_rng(1).normal(0, 0.15, len(X)), [0.6, 1.1])


@parametrize_with_checks([OpticomClassifier()])
def test_classifier_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "labels",
    [[2, 10, -1], [2.0, 10.0, -1.0], ["2", "10", "1.0"], ["yes", "Yes", "NA"], ["", " a", "a"], [True, False, False]],
)
def test_labels_keep_their_type_through_a_file(X, grades, labels, tmp_path):
    y = np.array(labels)[grades]
    model = OpticomClassifier(effort="fast").fit(X, y)
    model.save(tmp_path / "m")
    loaded = opticom.load(tmp_path / "m")
    assert isinstance(loaded, OpticomClassifier)
    assert loaded.classes_.tolist() == np.unique(y).tolist()
    assert {type(label) for label in loaded.predict(X).tolist()} == {type(labels[0])}
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert loaded.score(X, y) > 0.75


@pytest.mark.parametrize("dtype", [object, "category", "string", "Int64"])
def test_rows_without_a_class_are_dropped(X, grades, dtype):
    y = pd.Series(grades if dtype == "Int64" else grades.astype(str)).astype(dtype).where(X["c"] > 0.1)
    with pytest.warns(UserWarning, match="without a target"):
        assert len(OpticomClassifier(effort="fast").fit(X, y).classes_) == 3


@pytest.mark.parametrize("classes", [2, 3])
def test_a_classifiers_report_agrees_with_scikit_learn(X, grades, classes):
    y, weights = np.minimum(grades, classes - 1), 1 + X["c"]
    model = OpticomClassifier(effort="fast").fit(X, y)
    chances, found = model.predict_proba(X), model.explain(X, y, weights).to_dict()["classification"]
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, chances, sample_weight=weights))
    assert found["accuracy"] == pytest.approx(model.score(X, y, weights))
    area = metrics.roc_auc_score(y == classes - 1, chances[:, -1], sample_weight=weights)
    assert found["curves"][-1]["auc"] == pytest.approx(area)
    confusion = metrics.confusion_matrix(y, model.predict(X), sample_weight=weights / weights.max())
    assert_allclose(found["confusion"], confusion)
    assert_allclose(model.contributions(X).sum(axis=1), model.decision_function(X), atol=1e-9)
    assert model.gradient(X).shape == (900, 3, 3)[:classes]


@pytest.mark.parametrize("power", [1, 1.3, 2])
def test_deviances_agree_with_scikit_learn(X, power):
    rng = np.random.default_rng(2)
    years = rng.uniform(0.2, 3, len(X))
    y = rng.gamma(3, years * np.exp(X["a"])) if power == 2 else rng.poisson(years * np.exp(X["a"]))
    model = OpticomRegressor(loss="tweedie", power=power).fit(X, y, exposure=years)
    predictions = model.predict(X, exposure=years)
    assert_allclose(predictions, years * model.predict(X))
    assert predictions.sum() == pytest.approx(y.sum())
    loss = model.explain(X, y, exposure=years).to_dict()["quality"]["loss"]
    assert loss == pytest.approx(metrics.mean_tweedie_deviance(y, predictions, power=power))
    assert model.estimated_loss_ == pytest.approx(loss, rel=0.1)


def test_quantiles_agree_with_scikit_learn(X):
    y, levels = X["a"] + X["b"] * np.random.default_rng(3).normal(size=len(X)), [0.1, 0.5, 0.9]
    model = OpticomRegressor(quantiles=levels).fit(X, y)
    quantiles = model.predict_quantiles(X)
    assert_array_equal(model.predict(X), quantiles[:, 1])
    assert_allclose((y.to_numpy()[:, None] < quantiles).mean(axis=0), levels, atol=0.03)
    losses = [metrics.mean_pinball_loss(y, own, alpha=level) for own, level in zip(quantiles.T, levels, strict=True)]
    assert model.explain(X, y).to_dict()["quality"]["loss"] == pytest.approx(np.mean(losses))
    assert_allclose(model.contributions(X).sum(axis=1), quantiles[:, 1], atol=1e-9)


def test_several_targets_have_a_last_axis(X, tmp_path):
    Y = pd.DataFrame({"up": 1e6 * X["a"], "down": (-X["b"]).where(X["c"] > 0.3)})
    with pytest.warns(UserWarning, match="without a target"):
        OpticomRegressor(effort="fast").fit(X, Y[["down", "up"]]).save(tmp_path / "m")
    model = opticom.load(tmp_path / "m")
    assert_allclose(model.predict(X) / [1, 1e6], np.c_[-X["b"], X["a"]], atol=0.01)
    assert_allclose(model.contributions(X).sum(axis=1), model.predict(X), atol=1e-6)
    assert (model.gradient(X).shape, model.predict_interval(X).shape) == ((900, 3, 2), (900, 2, 2))
    assert model.score(X, Y[["down", "up"]]) > 0.999
    assert next(iter(model.explain(X, Y[["down", "up"]]).heads["up"].importances)) == "a"


@pytest.mark.parametrize("constraints", [{"a": -1}, [-1, 0, 0]])
def test_constraints_by_name_or_position(X, constraints):
    model = OpticomRegressor(monotonic_cst=constraints).fit(X, np.sin(5 * X["a"]) + X["b"])
    slopes = model.gradient(X)[:, 0]
    assert slopes.max() < 1e-12
    assert slopes.min() < -2


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"loss": "hinge"}, "loss must be one of"),
        ({"power": 3}, "from 1 to 2"),
        ({"monotonic_cst": [1]}, "has 1 entries"),
        ({"monotonic_cst": {"a": 2}}, "-1, 0 or 1"),
        ({"monotonic_cst": {"z": 1}}, "cannot be monotone"),
        ({"loss": "gamma"}, "above zero"),
    ],
)
def test_wrong_losses_and_constraints_are_named(X, grades, params, message):
    with pytest.raises(ValueError, match=message):
        OpticomRegressor(**params).fit(X, grades)
