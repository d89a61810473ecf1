"""Draws parts of an explanation on matplotlib axes."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Of an input with more labels, those of the largest effects are drawn.
_LABELS = 30


def importances(ax: "Axes | None", shares: dict[str, float]) -> "Axes":
    ax = _axes(ax)
    ax.barh(range(len(shares)), list(shares.values()), tick_label=[_plain(name) for name in shares])
    ax.yaxis.set_inverted(True)
    ax.set_xlabel("importance")
    return ax


def effect(ax: "Axes | None", name: str, curve: dict[str, Any], target: str, times: Collection[str]) -> "Axes":
    ax, values = _axes(ax), np.array(curve["values"])
    if curve["labels"] is None:
        (line,) = ax.plot(places := _places(curve, name in times), values)
        if margins := curve["margins"]:
            ax.fill_between(places, values - margins, values + margins, color=line.get_color(), alpha=0.2, linewidth=0)
    else:
        shown = np.sort(np.argsort(np.abs(values))[-_LABELS:])
        ax.bar(range(len(shown)), values[shown], tick_label=[_plain(curve["labels"][index]) for index in shown])
        ax.tick_params("x", labelrotation=90 if len(shown) > 6 else 0)
    ax.axhline(0, color="0.7", linewidth=0.8, zorder=0)
    ax.set(xlabel=_plain(name), ylabel=f"effect on {_plain(target)}")
    return ax


def surface(
    ax: "Axes | None", names: Sequence[str], joint: dict[str, Any], across: str, target: str, times: Collection[str]
) -> "Axes":
    """`across` is the one of the two names that runs along the horizontal axis."""
    ax, values, sides = _axes(ax), np.array(joint["values"]), list(zip(names, joint["at"], strict=True))
    values, sides = (values.T, sides) if names[0] == across else (values, sides[::-1])
    x, y = (_places(at, name in times) for name, at in sides)
    reach = np.abs(values).max()
    mesh = ax.pcolormesh(x, y, values, shading="nearest", cmap="RdBu_r", vmin=-reach, vmax=reach)
    ax.figure.colorbar(mesh, ax=ax, label=f"effect on {_plain(target)}")
    for axis, (name, at) in zip((ax.xaxis, ax.yaxis), sides, strict=True):
        axis.set_label_text(_plain(name))
        if at["labels"] is not None:
            axis.set_ticks(range(len(at["labels"])), [_plain(label) for label in at["labels"]])
    return ax


def _axes(ax: "Axes | None") -> "Axes":
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _places(at: dict[str, Any], is_time: bool) -> NDArray[Any]:
    if at["labels"] is not None:
        return np.arange(len(at["labels"]))
    return (1e3 * np.array(at["x"])).astype("datetime64[ms]") if is_time else np.array(at["x"])


def _plain(text: str) -> str:
    """matplotlib would read what stands between two dollar signs as a formula."""
    return text.replace("$", r"\$")
