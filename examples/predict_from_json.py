#!/usr/bin/env python3
"""Predicts a CSV's rows from `opticom export --to json`, with the standard library alone.

Usage: predict_from_json.py MODEL.json DATA.csv. It reads numbers and labels, but builds no lags and parses no dates.
Each line has a row's targets, quantiles or probabilities, for an exposure of 1.
"""

import bisect
import csv
import json
import math
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def warp(points: Json, x: float) -> float:
    knots: list[float] = points["knots"]
    values: list[float] = points["values"]
    i = bisect.bisect_right(knots, x)
    if i in (0, len(knots)):
        return values[max(i - 1, 0)]
    return values[i - 1] + (values[i] - values[i - 1]) * (x - knots[i - 1]) / (knots[i] - knots[i - 1])


def coordinates(features: list[Json], row: list[float | None]) -> list[Any]:
    """A row holds numbers, label indices (-1 if unseen) and None. A coordinate is None at a missing value's node."""
    found: list[Any] = []
    for feature in features:
        if (x := row[feature["input"]]) is None:
            found.append(feature["missing"])
        elif feature["kind"] == "cycle":
            found.append(x % feature["period"] / feature["period"])
        elif feature["kind"] == "weekday":
            found.append((x // 86400 + 3) % 7)
        elif feature["kind"] == "number":
            found.append(warp(feature["warp"], x))
        else:
            found.append(feature["unseen"] if x < 0 else feature["coordinates"][int(x)])
    return found


def interpolate(grid: Json, at: list[Any]) -> float:
    first, lines = 0, []
    for axis in grid["axes"]:
        u, stride = at[axis["feature"]], axis["stride"]
        if "labels" in axis:
            first += stride * (axis["labels"] if u is None else min(int(u), axis["labels"]))
            continue
        cells = 2 ** axis["level"]
        position = cells + axis["missing"] if u is None else cells * min(max(u, 0), 1)
        cell = position - 1 if u is None else min(int(position), cells - 1)
        first += stride * cell
        lines.append((position - cell, stride))
    weights = {first: 1.0}
    if grid["basis"] == "multilinear":
        for share, stride in lines:
            ends = ((0, 1 - share), (stride, share))
            weights = {node + step: weight * part for node, weight in weights.items() for step, part in ends}
    else:
        for share, stride in sorted(lines, reverse=True):
            weights[first] -= share
            first += stride
            weights[first] = share
    if grid["nodes"] is None:
        return float(sum(weight * grid["values"][node] for node, weight in weights.items()))
    places = ((bisect.bisect_left(grid["nodes"], node), node, weight) for node, weight in weights.items())
    return float(sum(weight * grid["values"][i] for i, node, weight in places if grid["nodes"][i : i + 1] == [node]))


def series(grid: Json, at: list[Any]) -> float:
    def legendre(u: float | None, degree: int) -> float:
        below, own, x = (0.0, 0.0, 0.0) if u is None else (0.0, 1.0, 2 * u - 1)
        for k in range(degree):
            below, own = own, ((2 * k + 1) * x * own - k * below) / (k + 1)
        return own

    products = (math.prod(legendre(at[grid["features"][t]], k) for t, k in index) for index in grid["indices"])
    return float(sum(value * product for value, product in zip(grid["values"], products, strict=True)))


def ridge(grid: Json, at: list[Any]) -> float:
    position = grid["offset"] + sum(w * at[t] for w, t in zip(grid["weights"], grid["features"], strict=True))
    inside = min(max(position, 0), len(grid["values"]) - 3)
    cell = min(int(inside), len(grid["values"]) - 4)
    t, (a, b, c, d) = inside - cell, grid["values"][cell : cell + 4]
    powers = [(a + 4 * b + c) / 6, (c - a) / 2, (a - 2 * b + c) / 2, (d - a + 3 * (b - c)) / 6]
    slope = powers[1] + t * (2 * powers[2] + 3 * t * powers[3])
    return float(sum(own * t**k for k, own in enumerate(powers)) + (position - inside) * slope)


def term(grid: Json, at: list[Any]) -> float:
    return float(grid["coefficient"] * {"legendre": series, "ridge": ridge}.get(grid["basis"], interpolate)(grid, at))


def bound(model: Json, name: str, default: float) -> float:
    return default if model["output"][name] is None else float(model["output"][name])


def linked(output: Json, score: float) -> float:
    if output["link"] != "learned":
        return float(math.exp(score) - output["shift"] if output["link"] == "log" else score)
    knots, slopes, value = (output["curve"][name] for name in ("knots", "slopes", "start"))
    for k in range(len(knots) - 1):
        width = knots[k + 1] - knots[k]
        inside = min(max(score - knots[k], 0), width)
        value += inside * (slopes[k] + (slopes[k + 1] - slopes[k]) * inside / (2 * width))
    return float(value + slopes[0] * min(score - knots[0], 0) + slopes[-1] * max(score - knots[-1], 0))


def held(model: Json, row: list[float | None]) -> float:
    at, output = coordinates(model["features"], row), model["output"]
    value = linked(output, output["offset"] + sum(term(grid, at) for grid in model["grids"]))
    return min(max(value, bound(model, "floor", -math.inf)), bound(model, "ceiling", math.inf))


def predict(model: Json, row: list[float | None]) -> float:
    prediction = at_edge = held(model, row)
    for i, (column, x) in enumerate(zip(model["inputs"], row, strict=True)):
        if model["extrapolation"] == "linear" and column["kind"] == "numeric" and x is not None:
            edge, span = min(max(x, column["min"]), column["max"]), (column["max"] - column["min"]) / 10
            if x != edge and span > 0 and math.isfinite(x):
                inside = held(model, [*row[:i], edge - math.copysign(span, x - edge), *row[i + 1 :]])
                prediction += (at_edge - inside) * abs(x - edge) / span
    return max(prediction, bound(model, "floor", -math.inf))


def outputs(model: Json, row: list[float | None]) -> list[float]:
    values = [predict(model | head, row) for head in model.get("heads", [model])]
    if "classes" not in model:
        return sorted(values) if "quantiles" in model else values
    log_odds = [0.0, *values] if len(values) == 1 else values
    odds = [math.exp(value - max(log_odds)) for value in log_odds]
    return [own / sum(odds) for own in odds]


def encode(column: Json, cell: str) -> float | None:
    if cell == "":
        return None
    if column["kind"] == "numeric":
        return float(cell)
    return float(column["labels"].index(cell) if cell in column["labels"] else -1)


def main() -> None:
    model = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    with Path(sys.argv[2]).open(newline="", encoding="utf-8") as table:
        for cells in csv.DictReader(table):
            print(*outputs(model, [encode(column, cells[column["name"]]) for column in model["inputs"]]), sep=",")


if __name__ == "__main__":
    main()
