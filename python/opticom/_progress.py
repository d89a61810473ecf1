"""The progress line of a verbose fit."""

import sys
import time
from types import TracebackType


class Progress:
    """Rewrites one line of standard error, which terminals and notebooks both allow."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._width = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        self._show(f"{stage} {min(done / total, 1):.0%}" if total else stage)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._show("stopped" if error else "done", end="\n")

    def _show(self, state: str, end: str = "") -> None:
        line = f"opticom: {state}, {time.monotonic() - self._started:.1f} s"
        print("\r" + line.ljust(self._width), end=end, file=sys.stderr, flush=True)
        self._width = len(line)
