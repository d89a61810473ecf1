"""The docs' code runs, and what their prose says of its results is true."""

import doctest
import io
import re
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from opticom import OpticomRegressor, _classifier, _estimator

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_page(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)

    def run(page):
        names = {}
        for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
            exec(block, names)
        return names

    return run


def test_tutorial(run_page, python):
    page = run_page("docs/tutorial.md")
    errors = page["errors"]
    assert errors["opticom"] < min(errors["trees"], 1.04 * errors["linear"])
    assert 0.65 < page["covered"] < 0.95
    assert set(list(page["explanation"].importances)[:2]) == {"bmi", "s5"}
    printed = python("-m", "opticom", "predict", "diabetes.opticom", "patients.csv", "--interval", 0.8)
    columns = np.loadtxt(io.StringIO(printed), delimiter=",", skiprows=1).T
    assert_array_equal(columns, [page["prediction"], page["lower"], page["upper"]])


def test_targets(run_page):
    page = run_page("docs/targets.md")
    assert page["classifier"].classes_.tolist() == ["high", "low", "mid"]
    assert page["expected"].sum() == pytest.approx(page["claims"].sum())
    assert (page["bands"].shape, page["both"].shape) == ((2000, 3), (2000, 2))


def test_surrogates(run_page):
    page = run_page("docs/surrogates.md")
    errors = np.abs(page["mean"] - page["simulator"](page["new"]))
    assert np.mean(errors < 2 * page["std"]) > 0.8
    assert page["std"].max() < 0.01


def test_readme(run_page):
    assert run_page("README.md")["model"].feature_importances_[:5].sum() > 0.99


def test_sparse(run_page):
    assert run_page("docs/sparse.md")["accuracy"] > 0.8


def test_export(run_page):
    assert [entry.name for entry in run_page("docs/export.md")["session"].get_outputs()] == ["prediction"]


def test_reference(run_page):
    assert run_page("docs/python.md")["model"].feature_importances_[:5].sum() > 0.99
    text = (ROOT / "docs/python.md").read_text("utf-8")
    for name in OpticomRegressor().get_params():
        assert f"`{name}`" in text
        assert f"\n    {name} : " in OpticomRegressor.__doc__


@pytest.mark.parametrize("module", [_estimator, _classifier])
def test_docstrings(module):
    outcome = doctest.testmod(module)
    assert outcome.failed == 0 < outcome.attempted
