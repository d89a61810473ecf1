"""Regression and classification on sparse grids: fit a table, predict, explain.

>>> from opticom import OpticomRegressor
>>> model = OpticomRegressor().fit(X, y)
>>> model.predict(X_new)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from opticom._native import VERSION as __version__

if TYPE_CHECKING:
    from opticom._classifier import OpticomClassifier
    from opticom._estimator import OpticomRegressor
    from opticom._explanation import Explanation
    from opticom._loading import load

__all__ = ["Explanation", "OpticomClassifier", "OpticomRegressor", "__version__", "load"]

# Loaded at first use, so that the command starts without importing scikit-learn.
_HOMES = {
    "Explanation": "_explanation",
    "OpticomClassifier": "_classifier",
    "OpticomRegressor": "_estimator",
    "load": "_loading",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'opticom' has no attribute {name!r}")
        return getattr(import_module(f"opticom.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
