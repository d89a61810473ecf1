"""How the columns of a user's X relate to a model's inputs."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opticom._frames import Data, Floats, Source
from opticom._native import Frame, Model


class Columns(NamedTuple):
    """Those of the X of a fit."""

    names: list[str]
    are_named: bool
    """Otherwise the names were made up."""


def numbered(width: int) -> list[str]:
    """The names of columns that have none."""
    return [f"x{position}" for position in range(width)]


def unused(name: str, taken: Sequence[str]) -> str:
    """The name, with underscores until it differs from all that are taken, in any letter case."""
    folded = {other.strip().lower() for other in taken}
    while name.strip().lower() in folded:
        name += "_"
    return name


class Layout:
    """The columns of training, of which a model may skip some, or read some at several lags."""

    def __init__(self, model: Model, report: dict[str, Any], columns: list[str] | None = None) -> None:
        """Without `columns`, they are restored from what a model file knows."""
        inputs, sources = [entry["name"] for entry in report["inputs"]], model.columns()
        self.target: str = report["target"]
        self.has_lags = inputs != sources
        self.columns = _stored_columns(sources, report) if columns is None else columns
        self.is_named = self.columns != numbered(len(self.columns)) or "own_names" in report
        self.outputs: list[str] = inputs if self.has_lags else self.columns
        """The names of the entries of a gradient."""
        places = {name: place for place, name in enumerate(self.outputs)}
        self._places = [places[name] for name in inputs]
        self._needed = set(sources) - _targets(report)
        self._optional = _targets(report) | {name for name in (model.group(), report["exposure"]) if name}
        kinds = zip(sources, report["inputs"], strict=True)
        self._labels = {name for name, entry in kinds if entry["kind"] == "categorical"}
        self.is_plain = inputs == self.columns and not self._labels
        """Whether a row of numbers is just what the model reads."""

    def frame(self, X: Data, owner: str) -> Frame:
        """X's columns under the model's names: by name if both have names, and else by position."""
        source = Source(X)
        if source.names is not None and self._needed.issubset(source.names):
            return source.frame(source.names, self._labels, self._needed | self._optional)
        if source.names is not None and self.is_named:
            # The library also matches names loosely, and says which one is missing.
            return source.frame(source.names, self._labels)
        if source.width != len(self.columns):
            raise ValueError(
                f"X has {source.width} features, but {owner} is expecting {len(self.columns)} features as input"
            )
        return source.frame(self.columns, self._labels)

    def spread(self, values: Floats, extra: int = 0) -> Floats:
        """Widen the last axis from the inputs to `outputs`, with zeros for skipped columns. `extra` entries follow."""
        width = len(self.outputs)
        if len(self._places) == width:
            return values
        wide = np.zeros((*values.shape[:-1], width + extra))
        wide[..., [*self._places, *range(width, width + extra)]] = values
        return wide


def _targets(report: dict[str, Any]) -> set[str]:
    return set(report.get("targets", [report["target"]]))


def _stored_columns(sources: list[str], report: dict[str, Any]) -> list[str]:
    columns = [name for name in dict.fromkeys(sources) if name not in _targets(report)]
    # Of a skipped column's lags, such as `x0[t-1]`, only the column counts.
    skipped = [entry["name"].partition("[")[0] for entry in report["skipped_columns"]]
    everything = [name for name in dict.fromkeys(columns + skipped) if name not in _targets(report)]
    # A skipped column of an array keeps its place, which its name tells.
    if len(everything) > len(columns) and all(re.fullmatch(r"x\d+", name) for name in everything):
        ordered = sorted(everything, key=lambda name: int(name[1:]))
        if [name for name in ordered if name in columns] == columns:
            return ordered
    return columns
