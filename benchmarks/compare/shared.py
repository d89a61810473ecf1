"""What both comparisons need: the clock, lists on the command line, and Markdown."""

import os
import platform
import re
import time
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
PAGE = ROOT / "docs" / "benchmarks.md"


def least_seconds(work: Callable[[], object], budget: float = 0.5) -> float:
    """The least wall time of as many runs as start within the budget."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def numbers(text: str) -> list[int]:
    return [int(word) for word in text.split(",")]


def some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        if not set(words := text.split(",")) <= set(choices):
            raise ArgumentTypeError(f"expected some of {','.join(choices)}")
        return words

    return parse


def machine() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.processor()}, {os.cpu_count()} cores, {platform.system()}"


def figure(number: float | None) -> str:
    """Three significant digits, and a dash for what was not measured."""
    if number is None:
        return "-"
    return f"{float(f'{number:.3g}'):,.0f}" if number >= 100 else f"{number:#.3g}".removesuffix(".")


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 1) -> str:
    """A table whose columns hold numbers, but for the first few."""
    rule = ["---"] * texts + ["---:"] * (len(header) - texts)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [header, rule, *rows])


def publish(section: str, text: str) -> None:
    """Replace what stands between a section's two markers on the docs' page, or add it at the end."""
    start, end = f"<!-- {section}: generated -->", f"<!-- {section}: end -->"
    page = PAGE.read_text("utf-8") if PAGE.exists() else "# Benchmarks\n"
    if start not in page:
        page += f"\n{start}\n{end}\n"
    before, after = page[: page.index(start)], page[page.index(end) :]
    PAGE.write_text(f"{before}{start}\n\n{text}\n\n{after}", "utf-8")
