"""An estimator's parameters, checked and put in the terms of the extension module."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from sklearn.utils import check_random_state, check_scalar

if TYPE_CHECKING:
    from opticom._native import Settings

Loss: TypeAlias = Literal["squared", "absolute", "huber", "poisson", "gamma", "tweedie", "quantile"]

_LARGEST = 2**64 - 1


def settings(params: Mapping[str, Any], columns: Sequence[str]) -> "Settings":
    """Check the parameters' types, for an X with these columns. The library checks the names, and how they combine."""

    def optional(name: str, kind: type | tuple[type, ...], **bounds: float) -> Any:
        return None if params.get(name) is None else check_scalar(params[name], name, kind, **bounds)

    def flag(name: str) -> bool:
        return bool(check_scalar(params[name], name, (bool, np.bool_)))

    def floats(name: str) -> list[float] | None:
        return None if params.get(name) is None else np.asarray(params[name], dtype=np.float64).ravel().tolist()

    directions = _directions(params["monotonic_cst"], columns)
    return {
        "method": optional("method", str),
        "loss": optional("loss", str),
        "power": optional("power", Real),
        "quantiles": floats("quantiles") or [],
        "increasing": [name for name, sign in directions.items() if sign > 0],
        "decreasing": [name for name, sign in directions.items() if sign < 0],
        "level": optional("level", Integral, min_val=0, max_val=255),
        "reg_lambda": optional("reg_lambda", Real),
        "basis": optional("basis", str),
        "effort": check_scalar(params["effort"], "effort", str),
        "ordered": flag("ordered"),
        "independent": flag("independent"),
        "missing_targets": floats("missing_targets"),
        "extrapolate": optional("extrapolate", str),
        "time_limit": optional("time_limit", Real, min_val=0),
        "max_size": optional("max_size", Integral, min_val=1, max_val=_LARGEST),
        "seed": seed(params["random_state"]),
    }


def _directions(given: Any, columns: Sequence[str]) -> dict[str, int]:
    """1, -1 or 0 for some columns."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        directions = {column_names("monotonic_cst", [key], columns)[0]: sign for key, sign in given.items()}
    elif len(signs := list(given)) == len(columns):
        directions = dict(zip(columns, signs, strict=True))
    else:
        raise ValueError(f"monotonic_cst has {len(signs)} entries, but X has {len(columns)} columns")
    for name, sign in directions.items():
        if sign not in (-1, 0, 1):
            raise ValueError(f"monotonic_cst must be -1, 0 or 1 for column {name!r}, not {sign!r}")
    return directions


def seed(random_state: int | np.random.RandomState | None) -> int:
    """A whole number is the seed itself, as on the command line. Anything else is drawn from."""
    if isinstance(random_state, int | np.integer):
        return int(check_scalar(random_state, "random_state", Integral, min_val=0, max_val=_LARGEST))
    return int(check_random_state(random_state).randint(2**31))


def threads(n_jobs: int | None) -> int:
    """The size of the pool, or 0 for all cores."""
    if n_jobs is None:
        # joblib and Dask set this in their workers, so that together they do not ask for more cores than there are.
        limit = os.environ.get("OMP_NUM_THREADS", "")
        return int(limit) if limit.isdecimal() else 0
    if not isinstance(n_jobs, int | np.integer):
        raise TypeError(f"n_jobs must be a whole number or None, not {n_jobs!r}")
    if n_jobs == 0 or n_jobs > 4096:
        raise ValueError(f"n_jobs must be from 1 to 4096, or negative to count back from all cores, not {n_jobs}")
    return int(n_jobs) if n_jobs > 0 else 0 if n_jobs == -1 else max(1, (os.cpu_count() or 1) + 1 + int(n_jobs))


def column_names(parameter: str, chosen: Iterable[str | int] | str | int | None, names: Sequence[str]) -> list[str]:
    """The names of columns that were chosen by name, by position or by a mask."""
    items = [] if chosen is None else [chosen] if isinstance(chosen, str | int) else list(chosen)
    if items and len(items) == len(names) and all(isinstance(item, bool | np.bool_) for item in items):
        return [name for name, item in zip(names, items, strict=True) if item]
    for item in items:
        if isinstance(item, bool) or not isinstance(item, str | int | np.integer):
            raise TypeError(f"{parameter} must hold names, positions or one flag for each column, not {item!r}")
        if not isinstance(item, str) and not -len(names) <= item < len(names):
            raise ValueError(f"{parameter} has the position {item}, but X has {len(names)} columns")
    return [item if isinstance(item, str) else names[item] for item in items]


def lag_ranges(lags: int | str | None) -> list[str]:
    """The ranges in what `--lags` would take."""
    return [] if lags is None else [part.strip() for part in str(lags).split(",")]
