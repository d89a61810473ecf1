import json

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from opticom import OpticomClassifier, OpticomRegressor


def run(model, X):
    """The outputs of the exported graph, on cells that are coded from its own metadata."""
    content = model.export(to="onnx")
    graph = onnx.load_from_string(content)
    onnx.checker.check_model(graph, full_check=True)
    assert {node.domain for node in graph.graph.node} == {""}
    session = onnxruntime.InferenceSession(content)

    def coded(entry):
        column = X[entry["name"]]
        if entry["labels"] is not None:
            places = {label: place for place, label in enumerate(entry["labels"])}
            return [np.nan if pd.isna(cell) else places.get(cell, -1) for cell in column]
        return (column - pd.Timestamp(0)).dt.total_seconds() if column.dtype.kind == "M" else column

    inputs = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    x = np.column_stack([np.asarray(coded(entry), float) for entry in inputs])
    (outputs,) = session.run(["prediction"], {"x": x})
    np.testing.assert_allclose(session.run(None, {"x": x[:1]})[0], outputs[:1], rtol=1e-9, atol=1e-9)
    return outputs


def assert_agrees(model, X, expected):
    np.testing.assert_allclose(run(model, X), np.reshape(expected, (len(X), -1)), rtol=1e-9, atol=1e-9)


def table(rows, seed, reach=0.0):
    """With a `reach`, rows pass the range, and have blanks in every column and a new label."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-reach, 1 + reach, (rows, 4)), columns=list("abcd"))
    X["kind"] = rng.choice(["p", "q", "r", "new"][: 4 if reach else 3], rows)
    for name in X if reach else ["d", "kind"]:
        X[name] = X[name].mask(rng.uniform(size=rows) < 0.05)
    return X


def signal(X):
    return np.sin(4 * X.a) * X.b + X.c**2 + X.d.fillna(1.5) * (X.kind == "q")


def described(model):
    return json.loads(model.export(to="json"))


X, NEW = table(1500, 0), table(400, 1, reach=0.3)
NOISE = 0.05 * np.random.default_rng(2).normal(size=len(X))


@pytest.mark.parametrize(
    ("settings", "target", "link"),
    [
        ({"effort": "fast"}, lambda s: s, "identity"),
        ({"effort": "fast", "extrapolate": "linear"}, lambda s: s + 3, "identity"),
        ({"effort": "fast", "extrapolate": "linear", "monotonic_cst": {"c": 1}}, lambda s: s, "identity"),
        ({"effort": "fast", "loss": "gamma", "extrapolate": "linear"}, np.exp, "log"),
        ({}, lambda s: np.tanh(4 * (s - 0.7)), "learned"),
        ({}, lambda s: s + 2 * (X.a > 0.4) * (X.kind == "r"), "identity"),
        ({"level": 2}, lambda s: s, "identity"),
        ({"level": 1, "basis": "multilinear"}, lambda s: s, "identity"),
        ({"effort": "fast"}, lambda s: 0 * s, "identity"),
    ],
)
def test_regressions_agree_on_missing_unseen_and_outside_rows(settings, target, link):
    model = OpticomRegressor(**settings).fit(X, target(signal(X) + NOISE))
    assert described(model)["output"]["link"] == link
    assert_agrees(model, NEW, model.predict(NEW))


def test_a_series_agrees():
    whole = X.fillna({"d": 0.5, "kind": "p"})[:300]
    model = OpticomRegressor().fit(whole, signal(whole))
    assert "legendre" in {grid["basis"] for grid in described(model)["grids"]}
    assert_agrees(model, NEW, model.predict(NEW))


def test_sparse_grids_agree():
    rng = np.random.default_rng(3)
    centres, which = rng.uniform(size=(300, 8)), rng.integers(300, size=3500)
    rows = pd.DataFrame(centres[which] + 0.03 * rng.normal(size=(3500, 8))).add_prefix("x")
    model = OpticomRegressor(independent=True).fit(rows[:3000], rng.normal(size=300)[which[:3000]])
    assert any("nodes" in grid for grid in described(model)["grids"])
    assert_agrees(model, rows[3000:], model.predict(rows[3000:]))


def test_dates_agree_before_1970_too():
    hours = np.random.default_rng(4).uniform(-30_000, 30_000, 3000)
    rows = pd.DataFrame({"when": pd.to_datetime((hours * 3600).astype(int), unit="s")})
    y = np.sin(hours * 2 * np.pi / 24) + (rows.when.dt.weekday == 2) + np.cos(rows.when.dt.dayofyear / 58.1)
    model = OpticomRegressor().fit(rows, y)
    assert {"cycle", "weekday"} <= {feature["kind"] for feature in described(model)["features"]}
    rows.loc[0, "when"] = pd.NaT
    assert_agrees(model, rows, model.predict(rows))


def test_ridges_agree():
    u, y = np.random.default_rng(5).normal(size=400).cumsum() % 2, np.zeros(400)
    for t in range(1, 400):
        y[t] = 0.7 * y[t - 1] + np.tanh(u[t - 1] - y[t - 1])
    model = OpticomRegressor(lags=1, effort="fast").fit(pd.DataFrame({"u": u}), pd.Series(y, name="y"))
    assert "ridge" in {grid["basis"] for grid in described(model)["grids"]}
    names = [entry["name"] for entry in model.report_["inputs"]]
    rows = pd.DataFrame(np.random.default_rng(6).uniform(-5, 5, (200, len(names))), columns=names)
    assert_agrees(model, rows, model.predict(rows))


@pytest.mark.parametrize("edges", [[0.6], [0.3, 0.9]])
def test_a_classifier_gives_its_probabilities(edges):
    model = OpticomClassifier(effort="fast").fit(X, np.digitize(signal(X) + NOISE, edges))
    assert_agrees(model, NEW, model.predict_proba(NEW))


def test_quantiles_and_several_targets_agree(tmp_path):
    model = OpticomRegressor(effort="fast", quantiles=[0.45, 0.5, 0.55]).fit(X, signal(X) + NOISE)
    assert_agrees(model, NEW, model.predict_quantiles(NEW))
    model = OpticomRegressor(effort="fast").fit(X, np.column_stack([signal(X), X.a + NOISE]))
    assert_agrees(model, NEW, model.predict(NEW))
    assert model.export(tmp_path / "m.onnx", to="onnx") == (tmp_path / "m.onnx").read_bytes()
