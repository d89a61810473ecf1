"""The tables of the comparison. Figures over several sets are geometric means."""

from collections.abc import Callable, Sequence
from statistics import geometric_mean, median

from .contenders import CONTENDERS
from .results import Result, Results
from .sets import FRIEDMAN
from .shared import figure, machine, markdown
from .tasks import ERRORS, Task

YARDSTICK = "catboost"


def error(result: Result) -> float:
    return result.error if result.excess_mse is None else result.excess_mse


def is_ours(contender: str) -> bool:
    return CONTENDERS[contender].package == "opticom"


class Report:
    def __init__(self, results: Results, names: Sequence[str], threads: Sequence[int], task: Task) -> None:
        self._results, self.threads, self._error = results, threads, ERRORS[task]
        self.tables = [name for name in names if name not in FRIEDMAN]
        self.friedman = [name for name in names if name in FRIEDMAN]

    def of(self, contender: str, names: Sequence[str], threads: int | None = None) -> list[Result]:
        """One result for each set, or none at all: means over different sets could not be compared."""
        found = [self._results.get(name, contender, threads or self.threads[0]) for name in names]
        return [result for result in found if result] if all(found) else []

    def contenders(self, names: Sequence[str]) -> list[str]:
        return [contender for contender in CONTENDERS if self.of(contender, names)]

    def mean(
        self, contender: str, names: Sequence[str], value: Callable[[Result], float], threads: int | None = None
    ) -> float | None:
        results = self.of(contender, names, threads)
        return geometric_mean(map(value, results)) if results else None

    def over(self, contender: str, others: Sequence[str], names: Sequence[str]) -> list[float]:
        """For each set, the contender's error over the least of the others'."""
        rivals = zip(*(self.of(other, names) for other in others if self.of(other, names)), strict=True)
        pairs = zip(self.of(contender, names), rivals, strict=False)
        return [error(own) / min(map(error, results)) for own, results in pairs]

    def markdown(self, picture: str | None) -> str:
        parts = [f"![Error against fit time]({picture})"] if picture else []
        if self.contenders(self.tables):
            splits = f", each the mean of {self._results.splits} splits" * (self._results.splits > 1)
            parts += [f"Over {len(self.tables)} tables{splits}:", self._summary()]
            parts += [f"Test {self._error} on each table, with the least in bold:", self._errors()]
        if self.of("opticom", self.tables):
            parts += ["opticom at its defaults, on each table:", self._details()]
        if self.contenders(self.friedman):
            parts += ["Excess MSE on Friedman's sets, and in brackets the seconds of the fit:", self._friedman()]
        firsts = [self.of(contender, [*self.tables, *self.friedman][:1]) for contender in CONTENDERS]
        versions = {CONTENDERS[r.contender].package: r.version.partition("+")[0] for rs in firsts for r in rs}
        libraries = ", ".join(f"{package} {version}" for package, version in versions.items())
        parts.append(f"Measured on {machine()}, with {self.threads[0]} thread unless stated. Versions: {libraries}.")
        return "\n\n".join(parts)

    def _summary(self) -> str:
        names = self.tables

        def gains(contender: str, value: Callable[[Result], float]) -> str:
            pairs = zip(self.of(contender, names), self.of(YARDSTICK, names), strict=False)
            ratios = [value(own) / value(rival) for own, rival in pairs]
            return f"{figure(geometric_mean(ratios))} ({figure(min(ratios))})" if ratios else "-"

        def row(contender: str) -> list[str]:
            ratios = self.over(contender, [YARDSTICK], names)
            errors = [median(ratios), max(ratios), geometric_mean(ratios)] if ratios else []
            times = [self.mean(contender, names, lambda result: result.seconds, n) for n in self.threads]
            return [
                CONTENDERS[contender].title,
                *([f"{ratio:.3f}" for ratio in errors] or ["-"] * 3),
                *map(figure, times),
                gains(contender, lambda result: 1 / result.seconds),
                gains(contender, lambda result: result.rows_per_second),
            ]

        times = [f"Fit, s, {n} thread{'s' * (n > 1)}" for n in self.threads]
        speeds = [f"{what} speed over CatBoost's (least)" for what in ("Fit", "Prediction")]
        header = ["", "Error over CatBoost's: median", "worst", "mean", *times, *speeds]
        return markdown(header, map(row, self.contenders(names)))

    def _errors(self) -> str:
        contenders = self.contenders(self.tables)

        def row(name: str) -> list[str]:
            errors = [self.of(contender, [name])[0].error for contender in contenders]
            texts = [f"{e:,.0f}" if e >= 1000 else f"{e:#.4g}" for e in errors]
            return [name, *(f"**{text}**" if e == min(errors) else text for e, text in zip(errors, texts, strict=True))]

        return markdown(["Table", *(CONTENDERS[contender].title for contender in contenders)], map(row, self.tables))

    def _details(self) -> str:
        def row(own: Result) -> list[str]:
            rivals = self.of(YARDSTICK, [own.set])
            ratios = [
                f"{value(own) / value(rivals[0]):.2f}" if rivals else "-"
                for value in (error, lambda result: result.seconds, lambda result: result.rows_per_second)
            ]
            estimate = f"{own.estimated_error / own.error:.2f}" if own.estimated_error else "-"
            size = figure((own.model_bytes or 0) / 1024)
            return [own.set, f"{own.rows:,}", str(own.inputs), figure(own.seconds), *ratios, estimate, size]

        ratios = [f"{what} over CatBoost's" for what in ("Error", "Fit time", "Rows/s")]
        header = ["Table", "Training rows", "Inputs", "Fit, s", *ratios, "Estimated over test error", "Model, KiB"]
        return markdown(header, map(row, self.of("opticom", self.tables)))

    def _friedman(self) -> str:
        def row(contender: str) -> list[str]:
            cells = [f"{error(r):.3g} ({figure(r.seconds)})" for r in self.of(contender, self.friedman)]
            rate = self.mean(contender, self.friedman, lambda result: result.rows_per_second / 1e6)
            return [CONTENDERS[contender].title, *cells, figure(rate)]

        return markdown(["", *self.friedman, "Prediction, million rows/s"], map(row, self.contenders(self.friedman)))
