import ctypes
import html
import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from opticom import OpticomRegressor, load


def test_gradient_is_the_derivative(numbers, fitted):
    X, step = 0.1 + 0.8 * numbers[0][:200], 1e-7 * np.eye(4)
    differences = np.array([fitted.predict(X + h) - fitted.predict(X - h) for h in step]).T / 2e-7
    assert np.quantile(np.abs(fitted.gradient(X) - differences), 0.98) < 1e-5


def test_contributions_sum_to_the_prediction(numbers, fitted):
    X = np.tile(numbers[0], (12, 1))
    shares = OpticomRegressor(effort="fast", n_jobs=1).fit(*numbers).contributions(X)
    assert_allclose(shares.sum(axis=1), fitted.predict(X))
    assert_allclose(shares[:, 0], 3 * (X[:, 0] - 0.5), atol=0.15)
    assert np.ptp(shares[:, -1]) == 0


def test_intervals_cover(fitted):
    rng = np.random.default_rng(5)
    X = rng.uniform(size=(4000, 4))
    y = 3 * X[:, 0] + 4 * X[:, 1] * X[:, 2] + 0.02 * rng.normal(size=len(X))
    lower, upper = fitted.predict_interval(X, 0.8).T
    assert 0.7 < np.mean((lower <= y) & (y <= upper)) < 0.92
    with pytest.raises(ValueError, match="between 0 and 1"):
        fitted.predict_interval(X, 90)


def test_outside_the_range(numbers, fitted):
    X = np.array([[0.5] * 4, [3, 0.5, 0.5, 0.5]])
    assert fitted.count_outside(X) == 1
    linear = OpticomRegressor(effort="fast", extrapolate="linear").fit(*numbers)
    assert [fitted.predict(X)[1], linear.predict(X)[1]] == pytest.approx([4, 10], rel=0.1)


def test_a_model_moves_between_python_and_the_command(houses, priced, python, tmp_path):
    (X, y), table, model = houses, tmp_path / "houses.csv", tmp_path / "m.opticom"
    X.assign(price=y).to_csv(table, index=False)
    python("-m", "opticom", "fit", table, "--effort", "fast", "-o", model)
    assert_array_equal(load(model).predict(X), priced.predict(X))
    assert list(load(model).feature_names_in_) == list(X)

    priced.save(model)
    printed = python("-m", "opticom", "predict", model, table, "--interval", 0.9, "--contributions")
    columns = pd.read_csv(io.StringIO(printed), dtype=str).map(float)
    assert_array_equal(columns.prediction, priced.predict(X))
    assert_array_equal(columns[["lower", "upper"]], priced.predict_interval(X))
    assert_array_equal(columns[[*(f"contribution_{name}" for name in X), "baseline"]], priced.contributions(X))
    python("-m", "opticom", "fit", "--no-such-option", status=2)


def test_file_errors(fitted, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        load(tmp_path / "absent")
    with pytest.raises(FileNotFoundError, match="absent"):
        fitted.save(tmp_path / "absent" / "m.opticom")
    with pytest.raises(ValueError, match="not an opticom model"):
        load(__file__)


def test_exports(numbers, fitted, tmp_path):
    fitted.export(tmp_path / "m.c", name="plant")
    subprocess.run(["cc", "-shared", "-fPIC", "m.c", "-o", "m.so", "-lm"], cwd=tmp_path, check=True)
    predict = ctypes.CDLL(str(tmp_path / "m.so")).plant_predict
    predict.restype = ctypes.c_double
    X = numbers[0][:20]
    assert_allclose([predict((ctypes.c_double * 4)(*row)) for row in X], fitted.predict(X), rtol=1e-9)
    assert "float plant_predict(const float *x)" in fitted.export(name="plant", float=True)
    assert json.loads(fitted.export(to="json"))["target"] == "y"
    with pytest.raises(ValueError, match="to must be"):
        fitted.export(to="pmml")


def test_explanation(houses, priced, tmp_path):
    explanation = priced.explain(*houses)
    assert set(list(explanation.importances)[:2]) == {"area", "town"}
    assert explanation.to_dict()["quality"]["r2"] == pytest.approx(priced.score(*houses))
    assert html.escape(explanation.html) in explanation._repr_html_()
    explanation.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8") == explanation.html
    assert "Estimated RMSE" in priced.summary()


def test_plots(priced):
    explanation, figure = priced.explain(), Figure()
    axes = iter(figure.subplots(2, 3).flat)
    area, effect = explanation.plot_effect("area", next(axes)).lines[0].get_data()
    assert np.polyfit(area, effect, 1)[0] == pytest.approx(1.5, rel=0.2)
    assert explanation.plot_effect("sold", next(axes)).lines[0].get_xdata().dtype.kind == "M"
    towns = explanation.plot_effect("town", next(axes)).get_xticklabels()
    assert [label.get_text() for label in towns] == ["Bonn", "Köln", "Trier"]
    assert len(explanation.plot_importances(next(axes), top=4).patches) == 4
    for pair in ("town", "area"), ("area", "town"):
        ax = explanation.plot_interaction(*pair, next(axes))
        assert (ax.get_xlabel(), ax.get_ylabel()) == pair
    figure.savefig(io.BytesIO())
    with pytest.raises(ValueError, match="no input 'size'"):
        explanation.plot_effect("size")


def test_a_model_with_lags_runs_freely():
    u, y = np.random.default_rng(0).uniform(-1, 1, 1500), np.zeros(1500)
    for t in range(1, len(u)):
        y[t] = 0.6 * y[t - 1] + u[t - 1]
    X = pd.DataFrame({"u": u})
    model = OpticomRegressor(effort="fast", lags=1).fit(X, y)
    assert {"u[t-1]", "y[t-1]"} <= set(model.input_names_)
    assert np.std(model.predict(X.assign(y=y))[1:] - y[1:]) < 0.05
    assert np.std(model.simulate(X, y) - y) < 0.05
    assert np.std(model.simulate(u[:, None])[20:] - y[20:]) < 0.05


def test_two_targets_run_freely_and_have_error_bars():
    u, Y = np.random.default_rng(0).uniform(-1, 1, (500, 1)), np.zeros((500, 2))
    for t in range(1, len(u)):
        Y[t] = 0.6 * Y[t - 1, 1] + u[t - 1, 0], 0.3 * Y[t - 1, 1] - 0.5 * Y[t - 1, 0]
    model = OpticomRegressor(effort="fast", lags=1).fit(u, Y)
    assert_allclose(model.simulate(u, Y), Y, atol=1e-4)
    assert_allclose(model.simulate(u)[50:], Y[50:], atol=1e-4)
    means, deviations = OpticomRegressor(effort="fast").fit(u, Y).predict(u, return_std=True)
    assert means.shape == deviations.shape == Y.shape
    assert_allclose(deviations.mean(axis=0), Y.std(axis=0), rtol=0.2)
