import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from opticom import OpticomRegressor


@parametrize_with_checks([OpticomRegressor()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pipeline_in_a_search(numbers):
    pipeline = make_pipeline(StandardScaler(), OpticomRegressor(level=1))
    search = GridSearchCV(pipeline, {"opticomregressor__reg_lambda": [1e3, 1e-6]}, cv=2).fit(*numbers)
    assert search.best_params_ == {"opticomregressor__reg_lambda": 1e-6}
    assert search.best_score_ > 0.95


def test_groups_are_routed_to_the_fit(numbers):
    with config_context(enable_metadata_routing=True):
        model = OpticomRegressor(effort="fast").set_fit_request(groups=True)
        scores = cross_val_score(model, *numbers, cv=GroupKFold(2), params={"groups": np.arange(800) // 8})
    assert scores.min() > 0.95


def test_pickle_keeps_the_model_and_clone_drops_it(houses, priced):
    X, _ = houses
    assert_array_equal(pickle.loads(pickle.dumps(priced)).predict(X), priced.predict(X))
    with pytest.raises(NotFittedError):
        clone(priced).predict(X)


def test_a_refit_forgets_the_names(houses, numbers):
    model = OpticomRegressor(effort="fast").fit(*houses)
    assert list(model.feature_names_in_) == list(houses[0])
    assert not hasattr(model.fit(*numbers), "feature_names_in_")


def test_importances(fitted):
    shares = fitted.feature_importances_
    assert shares.sum() == pytest.approx(1)
    assert shares[:3].min() > 0.1
    assert shares[3] < 0.01


def test_a_weight_of_zero_drops_the_row(numbers, fitted):
    X, y = numbers
    more = np.vstack([X, X[:50]]), np.r_[y, -y[:50]]
    model = OpticomRegressor(effort="fast").fit(*more, sample_weight=np.r_[np.ones(len(y)), np.zeros(50)])
    assert np.abs(model.predict(X) - fitted.predict(X)).max() < 0.05


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"method": "forest"}, ValueError, "method must be one of"),
        ({"effort": 3}, TypeError, "effort"),
        ({"level": -1}, ValueError, "level"),
        ({"level": 2.5}, TypeError, "level"),
        ({"level": 200}, ValueError, "level"),
        ({"reg_lambda": 0}, ValueError, "lambda must be a positive"),
        ({"method": "adaptive", "level": 2}, ValueError, "adaptive chooses its own"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
        ({"n_jobs": "all"}, TypeError, "n_jobs"),
        ({"random_state": -1}, ValueError, "random_state"),
        ({"time_limit": -1}, ValueError, "time_limit"),
        ({"categorical": [9]}, ValueError, "position 9"),
        ({"categorical": ["town"]}, ValueError, 'no column "town"'),
        ({"categorical": [0.5]}, TypeError, "categorical"),
        ({"lags": "soon"}, ValueError, "expected lags"),
    ],
)
def test_wrong_parameters_are_named(numbers, params, error, message):
    with pytest.raises(error, match=message):
        OpticomRegressor(**params).fit(*numbers)
