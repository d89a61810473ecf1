#!/usr/bin/env python3
"""Writes the synthetic tables in this folder. No row is real."""

import math
import random
from collections.abc import Iterator
from pathlib import Path

DISTRICTS = {"Harbour": 1.25, "Old Town": 1.45, "Hillside": 1.1, "Meadows": 1.0, "Mill Quarter": 0.8}


def houses(rows: int, seed: int) -> Iterator[str]:
    """Prices with interactions, labels, gaps, correlated inputs, an irrelevant input and noise that varies."""
    draw = random.Random(seed)
    yield "area_m2,rooms,built,centre_km,district,garden_m2,house_number,price"
    for _ in range(rows):
        area = round(draw.lognormvariate(4.65, 0.33))
        rooms = max(1, round(area / 28 + draw.gauss(0, 0.6)))
        built = round(draw.triangular(1890, 2025, 1990))
        distance = round(draw.gammavariate(2.2, 3.2), 1)
        district = draw.choices(list(DISTRICTS), weights=[2, 1.5, 2.5, 4, 2])[0]
        garden = round(draw.gammavariate(1.5, 60 + 14 * distance))
        age = 1 - 0.3 * math.exp(-(((built - 1965) / 24) ** 2)) + 0.15 * max(built - 2000, 0) / 25
        place = DISTRICTS[district] * (0.7 + 0.75 * math.exp(-distance / 5))
        price = 4600 * area**0.9 * age * place + 5000 * math.sqrt(garden) * math.exp(-distance / 12)
        price *= math.exp(draw.gauss(0, 0.04 + 0.09 * (2025 - built) / 135))
        known_garden = "" if draw.random() < 0.08 else garden
        number = draw.randint(1, 120)
        yield f"{area},{rooms},{built},{distance},{district},{known_garden},{number},{round(price, -2):.0f}"


def plant(rows: int, seed: int, noise: float) -> Iterator[str]:
    """y(t) = a·b·(a + 2.5) / (1 + a² + b²) + u(t-3), with a = y(t-1) and b = y(t-2), measured with noise."""
    draw, sensor = random.Random(seed), random.Random(-1 - seed)
    u, y = [0.0] * 3, [0.0] * 2
    yield "t,u,y"
    for t in range(rows):
        u.append(round(draw.uniform(-2, 2), 2) if draw.random() < 0.6 else u[-1])
        a, b = y[-1], y[-2]
        y.append(a * b * (a + 2.5) / (1 + a * a + b * b) + u[-4])
        yield f"{t},{u[-1]},{y[-1] + sensor.gauss(0, noise):.4f}"


def main() -> None:
    tables = {
        "houses.csv": houses(3000, 1),
        "houses-new.csv": houses(1000, 2),
        "plant.csv": plant(3000, 3, 0.0),
        "plant-noisy.csv": plant(3000, 3, 0.1),
        "plant-new.csv": plant(1000, 4, 0.0),
    }
    for name, lines in tables.items():
        (Path(__file__).parent / name).write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
