"""What a case is, and how its forecasts are measured.

A run is a dict of arrays with the rows first: "t", then columns, a field "u" or the pixels "frames".
An array with no axes in it is a parameter. A maker takes a random generator and gives (training runs, test runs).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

type Array = np.ndarray
type Run = dict[str, Array]
type Split = tuple[list[Run], list[Run]]
# A figure from the forecasts, their truths and the training runs.
type Measure = Callable[[list[Run], list[Run], list[Run]], float]


def outputs(run: Run, inputs: tuple[str, ...] = ()) -> list[str]:
    return [k for k, v in run.items() if k != "t" and k not in inputs and np.ndim(v)]


def cut(run: Run, start: int, stop: int | None = None) -> Run:
    return {k: v[start:stop] if np.ndim(v) else v for k, v in run.items()}


def pooled(runs: list[Run], name: str) -> Array:
    return np.concatenate([run[name] for run in runs])


def share(forecasts: list[Run], truths: list[Run], train: list[Run]) -> float:
    """The RMSE as a share of the training mean's, in the worst column."""
    return max(
        np.sqrt(
            np.mean((pooled(forecasts, k) - pooled(truths, k)) ** 2)
            / np.mean((pooled(truths, k) - pooled(train, k).mean(0)) ** 2)
        )
        for k in forecasts[0]
    )


def rmse(unit: float, *names: str) -> Measure:
    """The RMSE of the named columns, or else of all, in that unit."""

    def measure(forecasts: list[Run], truths: list[Run], _: list[Run]) -> float:
        return np.sqrt(np.mean([(pooled(forecasts, k) - pooled(truths, k)) ** 2 for k in names or forecasts[0]])) / unit

    return measure


def valid_time(forecasts: list[Run], truths: list[Run], train: list[Run]) -> float:
    """The mean seconds until the squared error first passes a third of the training variance."""
    times = []
    for forecast, truth in zip(forecasts, truths, strict=True):
        error = np.mean(
            [
                ((v - truth[k]) ** 2).reshape(len(v), -1).mean(1) / pooled(train, k).var(0).mean()
                for k, v in forecast.items()
            ],
            0,
        )
        times.append((error < 1 / 3).cumprod().sum() * (truth["t"][1] - truth["t"][0]))
    return float(np.mean(times))


def red_centres(frames: Array) -> Array:
    frames = frames.astype("f4")
    weight = np.clip(frames[..., 0] - frames[..., 1:].max(-1) - 70, 0, None) + 1e-6
    y, x = np.mgrid[: weight.shape[1], : weight.shape[2]]
    return np.stack([(weight * x).sum((1, 2)), (weight * y).sum((1, 2))], 1) / weight.sum((1, 2))[:, None]


def miss(forecasts: list[Run], truths: list[Run], _: list[Run]) -> float:
    """The RMS pixels by which the red object is misplaced, less the constant offset that a camera's pose may add."""
    errors = [
        red_centres(forecast["frames"]) - red_centres(truth["frames"])
        for forecast, truth in zip(forecasts, truths, strict=True)
    ]
    return offset_miss(errors)


def offset_miss(errors: list[Array], most: float = 3) -> float:
    """The RMS length of some runs' errors in x and y, less each run's median as far as that is within most."""
    return np.sqrt(np.concatenate([(e - np.clip(np.median(e, 0), -most, most)) ** 2 for e in errors]).sum(1).mean())


@dataclass(frozen=True)
class Case:
    """Runs to train on with no option but --inputs, and a target for what `doppel predict` then writes."""

    make: Callable[[np.random.Generator], Split]
    target: float
    measure: Measure = share
    inputs: tuple[str, ...] = ()
    history: int = 1  # rows of each test run that the model is shown
    bounded: bool = False  # 20,000 more rows must stay within half a range of the training range
    seconds: float = 60  # the CPU time that training may take

    @property
    def name(self) -> str:
        return self.make.__name__
