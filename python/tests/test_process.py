"""Threads, signals, forks and imports."""

import _thread
import multiprocessing
import os
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_friedman1
from sklearn.model_selection import cross_val_predict

from opticom import OpticomRegressor


def test_threads_change_nothing(numbers, fitted):
    X, y = numbers

    def predictions(n_jobs):
        return OpticomRegressor(effort="fast", n_jobs=n_jobs).fit(X, y).predict(X)

    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(predictions, [1, 3, -1]):
            assert_array_equal(result, fitted.predict(X))


def test_joblib_workers(numbers):
    model = OpticomRegressor(effort="fast")
    assert_array_equal(cross_val_predict(model, *numbers, cv=2, n_jobs=2), cross_val_predict(model, *numbers, cv=2))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_fit(numbers):
    X, y = numbers
    expected = OpticomRegressor(effort="fast").fit(X, y).predict(X)

    def refit():
        assert_array_equal(OpticomRegressor(effort="fast").fit(X, y).predict(X), expected)

    child = multiprocessing.get_context("fork").Process(target=refit, daemon=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python and Polars both advise against forking with threads.
        child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.fixture
def ctrl_c_handler():
    """A shell's background jobs ignore SIGINT, and Python then installs no handler."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("ctrl_c_handler")
def test_ctrl_c_ends_a_fit_and_keeps_the_model(capsys):
    X, y = make_friedman1(100_000, noise=1.0, random_state=0)
    model = OpticomRegressor(effort="thorough", n_jobs=1, verbose=True)
    # The timer is Python code, so it can only fire during the fit if that has released the GIL.
    timer = threading.Timer(0.5, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.report_["adaptive"]["stopped_early"]
    assert np.isfinite(model.predict(X[:5])).all()
    assert "opticom: stopped" in capsys.readouterr().err


def test_only_a_verbose_fit_prints(numbers, capfd):
    OpticomRegressor(effort="fast").fit(*numbers)
    assert capfd.readouterr() == ("", "")
    OpticomRegressor(effort="thorough", verbose=True, time_limit=0.5).fit(*make_friedman1(20_000, random_state=0))
    assert "%" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("absent", "table"),
    [
        (["pandas", "pyarrow", "polars", "matplotlib"], "X = [[i % 9, 'ab'[i % 2]] for i in range(90)]"),
        (["pyarrow"], "import pandas; X = pandas.DataFrame([[i % 9, 'ab'[i % 2]] for i in range(90)])"),
    ],
)
def test_other_libraries_are_optional(python, absent, table):
    script = f"""
import sys
class Absent:
    def find_spec(self, name, *_):
        if name in {absent}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
import opticom
assert "sklearn" not in sys.modules
{table}
y = [i % 9 + 10 * (i % 2) for i in range(90)]
print(opticom.OpticomRegressor(effort="fast").fit(X, y).score(X, y))
"""
    assert float(python("-c", script)) > 0.99
