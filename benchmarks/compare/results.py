"""What one contender did on one set, and the file that keeps it between runs."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any


@dataclass(frozen=True)
class Result:
    set: str
    contender: str
    threads: int
    split: int
    version: str
    """The library's. opticom's includes a digest of the build."""
    data: str
    """A digest of the set."""
    rows: int
    inputs: int
    error: float
    """The task's loss on the test rows."""
    excess_mse: float | None
    """The mean squared distance from the function without noise, where that is known."""
    fit_seconds: float
    fit_cpu_seconds: float
    rows_per_second: float
    model_bytes: int | None
    estimated_error: float | None

    @property
    def seconds(self) -> float:
        """The fit's wall time. On one thread, time spent waiting for a busy machine is left out."""
        return min(self.fit_seconds, self.fit_cpu_seconds) if self.threads == 1 else self.fit_seconds


class Results:
    """The newest result for each set, contender, number of threads and split."""

    def __init__(self, file: Path, splits: int) -> None:
        self._file, self.splits = file, splits
        stored = [Result(**json.loads(line)) for line in file.read_text().splitlines()] if file.exists() else []
        self._latest = {(r.set, r.contender, r.threads, r.split): r for r in stored}

    def on_split(self, name: str, contender: str, threads: int, split: int) -> Result | None:
        return self._latest.get((name, contender, threads, split))

    def get(self, name: str, contender: str, threads: int) -> Result | None:
        """The mean over the splits, if each has a result."""
        found = [own for split in range(self.splits) if (own := self.on_split(name, contender, threads, split))]
        if len(found) < self.splits:
            return None
        measured = [name for name, value in asdict(found[0]).items() if isinstance(value, float)]
        means: dict[str, Any] = {name: fmean(getattr(own, name) for own in found) for name in measured}
        return replace(found[0], **means)

    def add(self, result: Result) -> None:
        self._latest[result.set, result.contender, result.threads, result.split] = result
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a") as file:
            print(json.dumps(asdict(result)), file=file)
