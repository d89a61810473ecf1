"""Test functions of the literature on computer experiments, each on the unit cube."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy import pi

from .tasks import Floats


@dataclass
class Function:
    formula: Callable[[Floats], Floats]
    """Takes one row for each input."""
    ranges: Sequence[tuple[float, float]]

    def __call__(self, unit: Floats) -> Floats:
        low, high = np.array(self.ranges).T
        return self.formula((low + unit * (high - low)).T)


def falling(x: Floats, first: float) -> Floats:
    """Genz's weighted sum, whose weights fall evenly from the first."""
    return np.asarray(first * np.arange(len(x), 0, -1) / len(x) @ x)


def piston(x: Floats) -> Floats:
    mass, area, volume, spring, pressure, ambient, gas = x
    force, energy = pressure * area + 19.62 * mass - spring * volume / area, pressure * volume * ambient / gas
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * energy) - force)
    return np.asarray(2 * pi * np.sqrt(mass / (spring + energy * (area / swept) ** 2)))


def borehole(x: Floats) -> Floats:
    well, reach, upper, upper_head, lower, lower_head, length, conductivity = x
    ratio = np.log(reach / well)
    resistance = ratio * (1 + upper / lower) + 2 * length * upper / (well**2 * conductivity)
    return np.asarray(2 * pi * upper * (upper_head - lower_head) / resistance)


def franke(x: Floats) -> Floats:
    a, b = 9 * x
    peaks = 0.75 * np.exp(-((a - 2) ** 2 + (b - 2) ** 2) / 4) + 0.5 * np.exp(-((a - 7) ** 2 + (b - 3) ** 2) / 4)
    slope = 0.75 * np.exp(-((a + 1) ** 2) / 49 - (b + 1) / 10)
    return np.asarray(peaks + slope - 0.2 * np.exp(-((a - 4) ** 2) - (b - 7) ** 2))


def hartmann(x: Floats) -> Floats:
    widths = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    centres = np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]]) / 1e4
    distances = (widths[:, :, None] * (x - centres[:, :, None]) ** 2).sum(axis=1)
    return np.asarray(-np.array([1, 1.2, 3, 3.2]) @ np.exp(-distances))


def reactance(x: Floats) -> Floats:
    return np.asarray(x[1] * x[2] - 1 / (x[1] * x[3]))


def ranks(x: Floats) -> Floats:
    return np.arange(len(x), dtype=np.float64)[:, None]


UNIT = [(0.0, 1.0)]
CIRCUIT = [(0, 100), (40 * pi, 560 * pi), (0, 1), (1, 11)]
FUNCTIONS = {
    "branin": Function(
        lambda x: (x[1] - 1.275 * (x[0] / pi) ** 2 + 5 * x[0] / pi - 6) ** 2 + (10 - 1.25 / pi) * np.cos(x[0]) + 10,
        [(-5, 10), (0, 15)],
    ),
    "franke": Function(franke, UNIT * 2),
    "dette-pepelyshev": Function(
        lambda x: (
            4 * (x[0] - 2 + 8 * x[1] * (1 - x[1])) ** 2
            + (3 - 4 * x[1]) ** 2
            + 16 * np.sqrt(1 + x[2]) * (2 * x[2] - 1) ** 2
        ),
        UNIT * 3,
    ),
    "hartmann": Function(hartmann, UNIT * 3),
    "ishigami": Function(lambda x: np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2, [(-pi, pi)] * 3),
    "friedman1": Function(
        lambda x: 10 * np.sin(pi * x[0] * x[1]) + 20 * (x[2] - 0.5) ** 2 + 10 * x[3] + 5 * x[4], UNIT * 10
    ),
    "friedman2": Function(lambda x: np.abs(x[0] + 1j * reactance(x)), CIRCUIT),
    "friedman3": Function(lambda x: np.angle(x[0] + 1j * reactance(x)), CIRCUIT),
    "cantilever": Function(
        lambda x: 4e6 * np.abs(x[2] / x[4] ** 2 + 1j * x[1] / x[3] ** 2) / (x[0] * x[3] * x[4]),
        [(2.5e7, 3.3e7), (200, 800), (700, 1300), (2, 4), (2, 4)],
    ),
    "piston": Function(
        piston, [(30, 60), (0.005, 0.02), (0.002, 0.01), (1000, 5000), (9e4, 11e4), (290, 296), (340, 360)]
    ),
    "borehole": Function(
        borehole,
        [(0.05, 0.15), (100, 5e4), (63070, 115600), (990, 1110), (63.1, 116), (700, 820), (1120, 1680), (9855, 12045)],
    ),
    "robot-arm": Function(
        lambda x: np.abs((x[4:] * np.exp(1j * x[:4].cumsum(axis=0))).sum(axis=0)), [(0, 2 * pi)] * 4 + UNIT * 4
    ),
    "oscillatory": Function(lambda x: np.cos(1 + falling(x, 2.5)), UNIT * 6),
    "corner-peak": Function(lambda x: (1 + falling(x, 0.6)) ** -6.0, UNIT * 5),
    "gaussian-peak": Function(lambda x: np.exp(-falling((x - 0.4) ** 2, 5)), UNIT * 5),
    "ridge": Function(lambda x: np.tanh(falling(x - 0.5, 2.5)), UNIT * 5),
    "sobol-g": Function(lambda x: ((np.abs(4 * x - 2) + ranks(x)) / (1 + ranks(x))).prod(axis=0), UNIT * 6),
    "product-20": Function(lambda x: (1 + np.sin(3 * x) / (1 + ranks(x)) ** 1.5).prod(axis=0), [(-1, 1)] * 20),
}
