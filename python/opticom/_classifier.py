"""The scikit-learn classifier."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin

from opticom import _native
from opticom._base import Estimator
from opticom._frames import Data, Floats, classes
from opticom._layout import Columns

_LABEL_TYPES = {"b": "flag", "i": "integer", "u": "integer", "f": "float"}


class OpticomClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Classification on sparse grids. The defaults need no tuning, and the probabilities no calibration.

    X is read as by `OpticomRegressor`. y holds text, whole numbers or flags, and they keep their type in a saved file.

    Parameters
    ----------
    monotonic_cst : dict or list of int, optional
        For two classes: 1 for an input with which the probability of the second never falls, and -1 if it never rises.
    effort, categorical, numeric, ordered, independent, lags, extrapolate, time_limit, max_size, n_jobs,
    random_state, verbose
        As in `OpticomRegressor`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    estimated_loss_ : float or None
        The log loss to expect on new rows, measured on rows that took part in no choice.
    n_features_in_, feature_names_in_, input_names_, feature_importances_, report_
        As in `OpticomRegressor`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(1000, noise=0.2, random_state=0)
    >>> model = OpticomClassifier().fit(X[:800], y[:800])
    >>> bool(model.score(X[800:], y[800:]) > 0.9)
    True
    """

    def __init__(
        self,
        *,
        effort: Literal["fast", "default", "thorough"] = "default",
        monotonic_cst: Mapping[str, int] | Iterable[int] | None = None,
        categorical: Iterable[str | int] | None = None,
        numeric: Iterable[str | int] | None = None,
        ordered: bool = False,
        independent: bool = False,
        lags: int | str | None = None,
        extrapolate: Literal["hold", "linear"] | None = None,
        time_limit: float | None = None,
        max_size: int | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
        verbose: bool = False,
    ) -> None:
        self.effort = effort
        self.monotonic_cst = monotonic_cst
        self.categorical = categorical
        self.numeric = numeric
        self.ordered = ordered
        self.independent = independent
        self.lags = lags
        self.extrapolate = extrapolate
        self.time_limit = time_limit
        self.max_size = max_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Data,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        eval_set: Sequence[Any] | None = None,
    ) -> "OpticomClassifier":
        """Learn a model, and return the estimator. The arguments are those of `OpticomRegressor.fit`."""
        return self._fit(X, y, sample_weight, groups, eval_set=eval_set)

    def predict(self, X: Data) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self._outputs(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def predict_proba(self, X: Data) -> Floats:
        """One column of probabilities for each of `classes_`."""
        return self._outputs(X)

    def predict_log_proba(self, X: Data) -> Floats:
        """Their logarithms."""
        scores = self.decision_function(X)
        scores = np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores
        return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def decision_function(self, X: Data) -> Floats:
        """The log-odds of the second of two classes. More have a column each, whose softmax is `predict_proba`."""
        frame = self._frame(X)
        scores = self._model.head_values(frame, self._threads())
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def _add_targets(self, frame: _native.Frame, y: Any, names: list[str]) -> str:
        codes, labels = classes(y)
        if labels.dtype.kind == "f" and not np.all(np.isfinite(labels) & (labels == np.floor(labels))):
            raise ValueError("Unknown label type: continuous; y must hold classes, and OpticomRegressor fits numbers")
        frame.add_classes(names[0], codes, [str(label) for label in labels.tolist()])
        return _LABEL_TYPES.get(labels.dtype.kind, "text")

    def _has_target(self, y: Any) -> Any:
        return classes(y)[0] >= 0

    def _adopt(self, model: _native.Model, columns: Columns | None = None) -> "OpticomClassifier":
        super()._adopt(model, columns)
        labels = self.report_["classes"]
        read: dict[str, Callable[[str], Any]] = {
            "integer": int,
            "float": float,
            "flag": lambda label: label.lower() == "true",
        }
        typed = read.get(self.report_["label_type"])
        self.classes_ = np.array([typed(label) for label in labels]) if typed else np.array(labels, dtype=object)
        return self
