"""Runs tasks on the workers that hold their partitions.

Left free, Dask would move whole partitions to an idle worker. A pinned task cannot outlive its worker, so after a loss
Dask restores the partitions, and the interrupted step is submitted again.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import Client, Future, wait
from distributed import TimeoutError as WaitTimeout

# The results that one task merges. The tree is fixed, so the workers' number and timing change no bit.
_FAN_IN = 16
# How often a waiting client looks for lost workers.
_POLL_SECONDS = 0.5


def workers(client: Client) -> dict[str, dict[str, Any]]:
    """What the scheduler knows of each worker, by its address."""
    return dict(client.sync(client.scheduler.identity)["workers"])


class Partitions:
    def __init__(self, client: Client, parts: list[Future]) -> None:
        self._client, self._parts = client, parts
        self._homes: list[str] = []
        self.losses = 0
        """How often a worker with partitions has left. Tasks from before that may never finish."""

    def __len__(self) -> int:
        return len(self._parts)

    def compute(self, build: Callable[[], Future], is_interrupted: Callable[[], bool] = bool) -> Any:
        """The result of the tasks that `build` submits. It is called again whenever a worker is lost."""
        while True:
            while not (self._homes and self._are_home()):
                self._locate()
            future = build()
            while self._are_home():
                if is_interrupted():
                    raise InterruptedError
                with suppress(WaitTimeout):
                    return future.result(timeout=_POLL_SECONDS)

    def _are_home(self) -> bool:
        return set(self._homes) <= workers(self._client).keys()

    def _locate(self) -> None:
        self.losses += bool(self._homes)
        wait(self._parts)
        for part in self._parts:
            if part.status == "error":
                part.result()
        holders = self._client.who_has(self._parts)
        self._homes = [home for part in self._parts for home in holders.get(part.key, [])[:1]]
        if len(self._homes) < len(self._parts):
            self._homes = []
            time.sleep(_POLL_SECONDS)

    def on(self, index: int, task: Callable[..., Any], *args: Any) -> Future:
        """Submit a task whose first argument is a partition."""
        return self._client.submit(task, self._parts[index], *args, workers=[self._homes[index]], pure=False)

    def submit(self, task: Callable[..., Any], *args: Any) -> Future:
        # Naming a task by a hash of its arguments would take longer than some tasks do.
        return self._client.submit(task, *args, pure=False)

    def tree(self, merge: Callable[..., Any], results: list[Future]) -> Future:
        while len(results) > 1:
            results = [self.submit(merge, *results[i : i + _FAN_IN]) for i in range(0, len(results), _FAN_IN)]
        return results[0]
