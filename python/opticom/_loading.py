"""Reads a model file as the estimator of its kind."""

from os import PathLike

from opticom import _native
from opticom._classifier import OpticomClassifier
from opticom._estimator import OpticomRegressor


def load(path: str | PathLike[str]) -> OpticomRegressor | OpticomClassifier:
    """Read a model file that an estimator's `save` or the command wrote, as a fitted estimator.

    The file does not hold the parameters of the fit, so these have their defaults.
    """
    model = _native.Model.load(path)
    if model.has_classes():
        return OpticomClassifier()._adopt(model)
    return OpticomRegressor()._adopt(model)
