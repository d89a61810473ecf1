"""What is predicted and how it is judged: a mean, classes, counts and costs, or three quantiles."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance

Floats: TypeAlias = NDArray[np.float64]
Task: TypeAlias = Literal["regression", "classes", "counts", "quantiles"]

LEVELS = [0.1, 0.5, 0.9]
ERRORS: dict[Task, str] = {
    "regression": "RMSE",
    "classes": "log loss",
    "counts": "deviance",
    "quantiles": "pinball loss",
}


@dataclass(frozen=True)
class Target:
    task: Task
    values: Floats
    """Classes are numbered from 0."""
    exposure: Floats | None = None
    power: float = 0.0
    """Of counts and costs: 1 is Poisson's loss, 2 is gamma, and Tweedie's lies between."""

    def select(self, rows: NDArray[np.bool_]) -> "Target":
        return Target(self.task, self.values[rows], None if self.exposure is None else self.exposure[rows], self.power)

    @property
    def rates(self) -> Floats:
        return self.values if self.exposure is None else self.values / self.exposure

    def error(self, predictions: Floats) -> float:
        """Predictions are means, rates, or a column for each class or quantile."""
        y = self.values
        if self.task == "classes":
            return float(-np.mean(np.log(np.maximum(predictions[np.arange(len(y)), y.astype(int)], 1e-15))))
        if self.task == "counts":
            return float(mean_tweedie_deviance(self.rates, predictions, sample_weight=self.exposure, power=self.power))
        if self.task == "quantiles":
            return float(np.mean([mean_pinball_loss(y, predictions[:, i], alpha=a) for i, a in enumerate(LEVELS)]))
        return float(np.sqrt(np.mean((predictions - y) ** 2)))


def variance_power(values: Floats) -> float:
    """Whole numbers are counts, and costs are gamma unless some are zero."""
    return 1.0 if np.all(values % 1 == 0) else 2.0 if np.all(values > 0) else 1.5
