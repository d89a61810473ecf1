import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from opticom import OpticomRegressor


@pytest.fixture(scope="session")
def numbers():
    """A smooth function of the first three of four columns."""
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(800, 4))
    return X, 3 * X[:, 0] + 4 * X[:, 1] * X[:, 2] + 0.02 * rng.normal(size=len(X))


@pytest.fixture(scope="session")
def fitted(numbers):
    return OpticomRegressor(effort="fast").fit(*numbers)


@pytest.fixture(scope="session")
def houses():
    """A frame with every kind of column, each of which moves the target."""
    rng, n = np.random.default_rng(1), 600
    area, rooms, garden = rng.uniform(40, 200, n), rng.integers(1, 7, n), rng.uniform(size=n) < 0.5
    town, grade, days = rng.integers(3, size=n), rng.integers(3, size=n), rng.uniform(0, 1000, n)
    X = pd.DataFrame(
        {
            "area": np.where(rng.uniform(size=n) < 0.05, np.nan, area),
            "rooms": pd.Series(rooms, dtype="Int64").mask(rng.uniform(size=n) < 0.05),
            "garden": garden,
            "town": pd.Series(np.array(["Bonn", "Köln", "Trier"])[town]).mask(rng.uniform(size=n) < 0.05),
            "grade": pd.Categorical.from_codes(grade, ["low", "mid", "high"]),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta((days * 86_400_000).astype(int), unit="ms"),
        }
    )
    y = area * (1 + 0.5 * town) + 15 * rooms + 40 * garden + 30 * grade + 0.1 * days + rng.normal(size=n)
    return X, pd.Series(y, name="price")


@pytest.fixture(scope="session")
def priced(houses):
    return OpticomRegressor(effort="fast").fit(*houses)


@pytest.fixture(scope="session")
def python():
    """Runs a new interpreter, and returns what it printed."""

    def run(*args, status=0):
        done = subprocess.run([sys.executable, *map(str, args)], capture_output=True, encoding="utf-8", timeout=120)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run
