"""What a model has learned, as data, as a report and as plots."""

import html
from os import PathLike
from typing import TYPE_CHECKING, Any

from opticom import _native, _plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Explanation:
    """The result of an estimator's `explain`. As the last value of a notebook's cell, it shows the full report.

    The plots need matplotlib. Each draws on `ax`, or on a new figure, and returns the axes.

    Attributes
    ----------
    inputs : list of dict
        For each input its "name", "importance", "sobol_first", "sobol_total" and "effect".
    interactions : list of dict
        The strongest pairs, each with its two "inputs" and its "strength".
    importances : dict
        Each input's share of what the model explains, largest first.
    heads : dict
        The explanation of each of several targets, classes or quantiles. The plots here show the leading one.
    waterfalls : list of dict
        For the chosen or the worst predicted rows, what each input adds to the "baseline".
    html : str
        The report, as one self-contained page.
    """

    def __init__(self, data: dict[str, Any], page: str, described: list[dict[str, Any]]) -> None:
        self._data = data
        self._times = {entry["name"] for entry in described if entry.get("time")}
        self.inputs: list[dict[str, Any]] = data["inputs"]
        self.interactions: list[dict[str, Any]] = data["interactions"]
        ranked = sorted(self.inputs, key=lambda entry: -entry["importance"])
        self.importances: dict[str, float] = {entry["name"]: entry["importance"] for entry in ranked}
        self.heads = {own["output"] or own["target"]: Explanation(own, page, described) for own in data["heads"]}
        self.waterfalls: list[dict[str, Any]] = data["waterfalls"]
        self.html = page

    def to_dict(self) -> dict[str, Any]:
        """What `opticom explain --json` prints."""
        return self._data

    def save(self, path: str | PathLike[str]) -> None:
        """Write the report as an HTML file."""
        _native.write_file(path, self.html.encode())

    def plot_importances(self, ax: "Axes | None" = None, top: int = 20) -> "Axes":
        """Draw the largest importances as bars."""
        return _plots.importances(ax, dict(list(self.importances.items())[:top]))

    def plot_effect(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Draw how far the mean prediction moves when one input is held at each of its values."""
        effects = {entry["name"]: entry["effect"] for entry in self.inputs}
        if name not in effects:
            raise ValueError(f"there is no input {name!r}; the inputs are {list(effects)}")
        return _plots.effect(ax, name, effects[name], self._data["target"], self._times)

    def plot_interaction(self, first: str, second: str, ax: "Axes | None" = None) -> "Axes":
        """Draw the joint effect of one of the strongest pairs as a heat map."""
        surfaces = {tuple(pair["inputs"]): pair["surface"] for pair in self.interactions if pair["surface"]}
        for names, surface in surfaces.items():
            if set(names) == {first, second}:
                return _plots.surface(ax, names, surface, first, self._data["target"], self._times)
        raise ValueError(f"only the strongest pairs have a surface, and these are {list(surfaces)}")

    def __repr__(self) -> str:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in list(self.importances.items())[:8])
        return f"<Explanation of {self._data['target']}: {shares}>"

    def _repr_html_(self) -> str:
        # A frame keeps the report's styles and the notebook's apart.
        style = "width: 100%; height: 700px; border: 0"
        return f'<iframe sandbox title="opticom report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'
