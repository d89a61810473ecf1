"""The comparison's plot of error against fit time."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from .contenders import CONTENDERS
from .report import YARDSTICK, Report, is_ours

OURS, THEIRS = "#c2410c", "#475569"


def plot(report: Report, file: Path) -> bool:
    """Write an SVG file, if there are CatBoost's results to measure against."""
    panels = [(report.tables, "Tables", "test RMSE", False), (report.friedman, "Friedman's sets", "excess MSE", True)]
    panels = [panel for panel in panels if report.of(YARDSTICK, panel[0])]
    if not panels:
        return False
    # Text stays text, and equal results give equal files.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "peers", "font.size": 9}):
        figure = Figure(figsize=(5 * len(panels), 3.8), layout="constrained")
        for ax, (names, title, measure, is_log) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            ax.set(title=f"{title} ({len(names)})", xlabel="fit time, seconds", ylabel=f"{measure} over CatBoost's")
            ax.set(xscale="log", yscale="log" if is_log else "linear")
            for axis in [ax.xaxis, ax.yaxis][: 1 + is_log]:
                axis.set_major_locator(LogLocator(subs=(1, 3)))
                axis.set_major_formatter(FormatStrFormatter("%g"))
                axis.set_minor_formatter(NullFormatter())
            _draw(ax, report, names)
        figure.savefig(file, metadata={"Date": None})
    return True


def _draw(ax: Axes, report: Report, names: Sequence[str]) -> None:
    points = {
        contender: (
            geometric_mean(result.seconds for result in report.of(contender, names)),
            geometric_mean(report.over(contender, [YARDSTICK], names)),
        )
        for contender in report.contenders(names)
    }
    ours = [point for contender, point in points.items() if is_ours(contender)]
    ax.plot([x for x, _ in ours], [y for _, y in ours], color=OURS, linewidth=1)
    for contender, point in points.items():
        ax.plot(*point, "o", color=OURS if is_ours(contender) else THEIRS)
    ax.margins(0.18, 0.12)
    ax.grid(color="0.92")
    ax.spines[["top", "right"]].set_visible(False)
    ax.figure.draw_without_rendering()  # type: ignore[union-attr]

    # Each name takes the first place around its point where it covers no point and no other name.
    taken = [line.get_window_extent() for line in ax.lines[1:]]
    places = [(6, 3, "left", "bottom"), (6, -3, "left", "top"), (-6, 3, "right", "bottom"), (-6, -3, "right", "top")]
    for contender, point in points.items():
        colour = OURS if is_ours(contender) else THEIRS
        name = ax.annotate(CONTENDERS[contender].title, point, (0, 0), textcoords="offset points", color=colour)
        for right, up, across, upright in places:
            name.set(position=(right, up), horizontalalignment=across, verticalalignment=upright)
            if not name.get_window_extent().count_overlaps(taken):
                break
        taken.append(name.get_window_extent())
