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
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import TweedieRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer

import opticom

from .tasks import ERRORS, LEVELS, Floats, Target, Task


@dataclass(frozen=True)
class Fitted:
    predict: Callable[[pd.DataFrame], Floats]
    opticom: "opticom.OpticomRegressor | opticom.OpticomClassifier | None" = None


Fit: TypeAlias = Callable[[pd.DataFrame, Target, int], Fitted]


def fit_opticom(effort: Literal["fast", "default", "thorough"], X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    if y.task == "classes":
        classifier = opticom.OpticomClassifier(effort=effort, n_jobs=threads).fit(X, y.values)
        return Fitted(classifier.predict_proba, classifier)
    model = opticom.OpticomRegressor(effort=effort, n_jobs=threads)
    if y.task == "quantiles":
        return Fitted(model.set_params(quantiles=LEVELS).fit(X, y.values).predict_quantiles, model)
    if y.task == "counts":
        model.set_params(loss="tweedie", power=y.power).fit(X, y.values, exposure=y.exposure)
        return Fitted(model.predict, model)
    return Fitted(model.fit(X, y.values).predict, model)


def fit_catboost(X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    labels = X.select_dtypes("category").columns.tolist()
    settings = {"cat_features": labels, "thread_count": threads, "verbose": 0, "allow_writing_files": False}
    if y.task == "classes":
        classifier = catboost.CatBoostClassifier(**settings).fit(X, y.values)
        return Fitted(partial(classifier.predict_proba, thread_count=threads))
    if y.task == "counts":
        # It starts from a rate of 1, so rates are given in units of their mean. It has no gamma loss.
        loss, unit = f"Tweedie:variance_power={min(y.power, 1.99)}", np.average(y.rates, weights=y.exposure)
        model = catboost.CatBoostRegressor(loss_function="Poisson" if y.power == 1 else loss, **settings)
        model.fit(X, y.rates / unit, sample_weight=y.exposure)
        return Fitted(lambda rows: unit * model.predict(rows, prediction_type="Exponent", thread_count=threads))
    if y.task == "quantiles":
        settings["loss_function"] = f"MultiQuantile:alpha={','.join(map(str, LEVELS))}"
    return Fitted(partial(catboost.CatBoostRegressor(**settings).fit(X, y.values).predict, thread_count=threads))


def fit_lightgbm(X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    if y.task == "classes":
        classifier = lightgbm.LGBMClassifier(n_jobs=threads, verbose=-1).fit(X, y.values)
        return Fitted(lambda rows: np.asarray(classifier.predict_proba(rows)))
    regressor = partial(lightgbm.LGBMRegressor, n_jobs=threads, verbose=-1)
    if y.task == "quantiles":
        models = [regressor(objective="quantile", alpha=level).fit(X, y.values) for level in LEVELS]
        return Fitted(lambda rows: np.column_stack([model.predict(rows) for model in models]))
    objective = {0.0: "l2", 1.0: "poisson", 2.0: "gamma"}.get(y.power, "tweedie")
    return Fitted(regressor(objective=objective).fit(X, y.rates, sample_weight=y.exposure).predict)


def fit_glm(X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    """A log link on one-hot labels and cubic splines, with the penalty of ten rows."""
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=SplineTransformer(),
    )
    unit = np.average(y.rates, weights=y.exposure)
    model = make_pipeline(columns, TweedieRegressor(power=y.power, alpha=10 / len(X), solver="newton-cholesky"))
    model.fit(X, y.rates / unit, tweedieregressor__sample_weight=y.exposure)
    return Fitted(lambda rows: unit * model.predict(rows))


def fit_tuned_lightgbm(X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    """The best of three tree sizes, each stopped early on 15 % of the rows. There is no refit."""
    is_held = np.random.RandomState(2).permutation(len(X)) < 0.15 * len(X)
    training = lightgbm.Dataset(X[~is_held], y.values[~is_held])
    held = training.create_valid(X[is_held], y.values[is_held])

    def boost(leaves: int) -> lightgbm.Booster:
        params = {"objective": "l2", "learning_rate": 0.05, "num_leaves": leaves, "num_threads": threads, "verbose": -1}
        return lightgbm.train(params, training, 5000, [held], callbacks=[lightgbm.early_stopping(50, verbose=False)])

    best = min(map(boost, [15, 63, 255]), key=lambda booster: booster.best_score["valid_0"]["l2"])
    return Fitted(partial(best.predict, num_threads=threads))


def fit_xgboost(X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    return Fitted(
        xgboost.XGBRegressor(tree_method="hist", enable_categorical=True, n_jobs=threads).fit(X, y.values).predict
    )


def fit_ebm(X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    return Fitted(ExplainableBoostingRegressor(outer_bags=2, n_jobs=threads).fit(X, y.values).predict)


def fit_network(X: pd.DataFrame, y: Target, threads: int) -> Fitted:
    """Three layers of 128 units on standardised data, trained twice: the second time in steps a tenth as long."""
    columns = pd.get_dummies(X, dtype=float)
    mean, deviation = columns.mean(), columns.std().replace(0, 1)

    def standardised(rows: pd.DataFrame) -> pd.DataFrame:
        return ((pd.get_dummies(rows, dtype=float) - mean) / deviation).fillna(0).astype(np.float32)

    network = MLPRegressor(
        hidden_layer_sizes=(128,) * 3, early_stopping=True, tol=1e-6, warm_start=True, random_state=0
    )
    centre, scale = y.values.mean(), y.values.std()
    inputs, target = standardised(X).to_numpy(), ((y.values - centre) / scale).astype(np.float32)
    network.set_params(learning_rate_init=1e-3, n_iter_no_change=10).fit(inputs, target)
    network.set_params(learning_rate_init=1e-4, n_iter_no_change=20).fit(inputs, target)
    return Fitted(lambda rows: centre + scale * network.predict(standardised(rows).to_numpy()))


@dataclass(frozen=True)
class Contender:
    title: str
    package: str
    fit: Fit
    tasks: tuple[Task, ...] = ("regression",)


CONTENDERS = {
    "opticom-fast": Contender("opticom, fast", "opticom", partial(fit_opticom, "fast"), (*ERRORS,)),
    "opticom": Contender("opticom", "opticom", partial(fit_opticom, "default"), (*ERRORS,)),
    "opticom-thorough": Contender("opticom, thorough", "opticom", partial(fit_opticom, "thorough"), (*ERRORS,)),
    "catboost": Contender("CatBoost", "catboost", fit_catboost, (*ERRORS,)),
    "lightgbm": Contender("LightGBM", "lightgbm", fit_lightgbm, (*ERRORS,)),
    "lightgbm-tuned": Contender("LightGBM, tuned", "lightgbm", fit_tuned_lightgbm),
    "xgboost": Contender("XGBoost", "xgboost", fit_xgboost),
    "ebm": Contender("EBM", "interpret", fit_ebm),
    "network": Contender("Neural network", "sklearn", fit_network),
    "glm": Contender("GLM", "sklearn", fit_glm, ("counts",)),
}
