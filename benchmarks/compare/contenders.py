"""Each library at its settings. A fit includes whatever validation it needs, and returns a function that predicts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import catboost
import lightgbm
import numpy as np
import pandas as pd
import xgboost
from interpret.glassbox import ExplainableBoostingRegressor
from sklearn.neural_network import MLPRegressor

from opticom import OpticomRegressor

from .sets import Floats


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[pd.DataFrame], Floats]
    opticom: OpticomRegressor | None = None


Fit: TypeAlias = Callable[[pd.DataFrame, Floats, int], Fitted]


def fit_opticom(effort: Literal["fast", "default", "thorough"], X: pd.DataFrame, y: Floats, threads: int) -> Fitted:
    model = OpticomRegressor(effort=effort, n_jobs=threads).fit(X, y)
    return Fitted(model.predict, model)


def fit_catboost(X: pd.DataFrame, y: Floats, threads: int) -> Fitted:
    labels = X.select_dtypes("category").columns.tolist()
    model = catboost.CatBoostRegressor(cat_features=labels, thread_count=threads, verbose=0, allow_writing_files=False)
    return Fitted(partial(model.fit(X, y).predict, thread_count=threads))


def fit_lightgbm(X: pd.DataFrame, y: Floats, threads: int) -> Fitted:
    return Fitted(lightgbm.LGBMRegressor(n_jobs=threads, verbose=-1).fit(X, y).predict)


def fit_tuned_lightgbm(X: pd.DataFrame, y: Floats, threads: int) -> Fitted:
    """The best of three tree sizes, each stopped early on 15 % of the rows. There is no refit."""
    is_held = np.random.RandomState(2).permutation(len(y)) < 0.15 * len(y)
    training = lightgbm.Dataset(X[~is_held], y[~is_held])
    held = training.create_valid(X[is_held], y[is_held])

    def boost(leaves: int) -> lightgbm.Booster:
        params = {"objective": "l2", "learning_rate": 0.05, "num_leaves": leaves, "num_threads": threads, "verbose": -1}
        return lightgbm.train(params, training, 5000, [held], callbacks=[lightgbm.early_stopping(50, verbose=False)])

    best = min(map(boost, [15, 63, 255]), key=lambda booster: booster.best_score["valid_0"]["l2"])
    return Fitted(partial(best.predict, num_threads=threads))


def fit_xgboost(X: pd.DataFrame, y: Floats, threads: int) -> Fitted:
    return Fitted(xgboost.XGBRegressor(tree_method="hist", enable_categorical=True, n_jobs=threads).fit(X, y).predict)


def fit_ebm(X: pd.DataFrame, y: Floats, threads: int) -> Fitted:
    return Fitted(ExplainableBoostingRegressor(outer_bags=2, n_jobs=threads).fit(X, y).predict)


def fit_network(X: pd.DataFrame, y: Floats, threads: int) -> Fitted:
    """Three layers of 128 units on standardised data, trained twice: the second time in steps a tenth as long."""
    columns = pd.get_dummies(X, dtype=float)
    mean, deviation = columns.mean(), columns.std().replace(0, 1)

    def standardised(rows: pd.DataFrame) -> pd.DataFrame:
        return ((pd.get_dummies(rows, dtype=float) - mean) / deviation).fillna(0).astype(np.float32)

    network = MLPRegressor(
        hidden_layer_sizes=(128,) * 3, early_stopping=True, tol=1e-6, warm_start=True, random_state=0
    )
    inputs, target = standardised(X).to_numpy(), ((y - y.mean()) / y.std()).astype(np.float32)
    network.set_params(learning_rate_init=1e-3, n_iter_no_change=10).fit(inputs, target)
    network.set_params(learning_rate_init=1e-4, n_iter_no_change=20).fit(inputs, target)
    return Fitted(lambda rows: y.mean() + y.std() * network.predict(standardised(rows).to_numpy()))


@dataclass(frozen=True)
class Contender:
    title: str
    package: str
    fit: Fit


CONTENDERS = {
    "opticom-fast": Contender("opticom, fast", "opticom", partial(fit_opticom, "fast")),
    "opticom": Contender("opticom", "opticom", partial(fit_opticom, "default")),
    "opticom-thorough": Contender("opticom, thorough", "opticom", partial(fit_opticom, "thorough")),
    "catboost": Contender("CatBoost", "catboost", fit_catboost),
    "lightgbm": Contender("LightGBM", "lightgbm", fit_lightgbm),
    "lightgbm-tuned": Contender("LightGBM, tuned", "lightgbm", fit_tuned_lightgbm),
    "xgboost": Contender("XGBoost", "xgboost", fit_xgboost),
    "ebm": Contender("EBM", "interpret", fit_ebm),
    "network": Contender("Neural network", "sklearn", fit_network),
}
