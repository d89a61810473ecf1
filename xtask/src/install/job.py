"""The main job of an installed package, in an environment with nothing but its dependencies."""

from importlib import resources, util

import numpy as np

import opticom

assert not util.find_spec("pandas")
assert all((resources.files(opticom) / name).is_file() for name in ("py.typed", "_native.pyi"))

X = np.random.default_rng(0).uniform(size=(600, 3))
y = X[:, 0] * X[:, 1]
opticom.OpticomRegressor(effort="fast").fit(X[:500], y[:500]).save("product.opticom")
assert opticom.load("product.opticom").score(X[500:], y[500:]) > 0.95
assert "area_m2" in opticom.load("houses.opticom").feature_names_in_
