"""Scores a Case: trains on its runs, and measures what `doppel predict` writes."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import forms
import plain
from case import Case, Run, cut, outputs, pooled, valid_time
from trial import Failed, Result, Trial


class Product:
    """doppel, which is shown only the history and the inputs of a test run."""

    def __init__(self, case: Case, train: list[Run], trial: Trial) -> None:
        self.case, self.trial = case, trial
        field = "u" in train[0] and train[0]["u"].ndim > 1
        self.form = ".mp4" if "frames" in train[0] else ".npz" if field and not trial.options.csv else ".csv"
        files = [self.write(f"train{i}{self.form}", run) for i, run in enumerate(train)]
        self.seconds = trial.train(*files, *(["--inputs", ",".join(case.inputs)] if case.inputs else []))

    def write(self, name: str, run: Run) -> Path:
        return forms.write(self.trial.folder / name, run)

    def forecast(self, test: Run, *flags: str | int | Path, steps: int | None = None) -> Run:
        future = cut(test, self.case.history)
        if self.case.inputs:
            flags += "--drive", self.write("drive.csv", {k: future[k] for k in self.case.inputs})
        if np.ptp(np.diff(test["t"])) > np.diff(test["t"]).min():
            flags += "--at", self.write("times.csv", dict(t=future["t"]))
        else:
            flags += "--steps", steps or len(future["t"])
        start = self.write(f"start{self.form}", cut(test, 0, self.case.history))
        self.trial.call("predict", "m.doppel", start, *flags, "-o", f"next{self.form}")
        return forms.read(self.trial.folder / f"next{self.form}", test)


def check_bounded(product: Product, train: list[Run], test: Run) -> None:
    run = product.forecast(test, steps=20000)
    for name in outputs(test):
        low, high = pooled(train, name).min(), pooled(train, name).max()
        if not np.all(abs(run[name] - (low + high) / 2) <= high - low):
            raise Failed(f"{name} runs away, to {abs(run[name]).max():.3g}")


def band(product: Product, tests: list[Run], truths: list[Run], names: list[str]) -> str:
    """The share of measurements inside the 90% band, and its half-width over the RMSE, which is ideally 1.6."""
    runs = [product.forecast(test, "--band", "0.9") for test in tests]
    low, middle, high = (np.array([pooled(runs, k + end) for k in names]) for end in ("_low", "", "_high"))
    truth = np.array([pooled(truths, k) for k in names])
    inside = np.mean((low <= truth) & (truth <= high))
    width = np.mean((high - low).mean(1) / 2 / np.sqrt(((middle - truth) ** 2).mean(1)))
    return f"band holds {inside:.2f} at width {width:.1f}"


@np.errstate(over="ignore", invalid="ignore")
def score(case: Case, trial: Trial) -> Result:
    train, tests = case.make(np.random.default_rng(trial.options.seed))
    truths = [cut(test, case.history) for test in tests]
    names = [k for k in outputs(tests[0], case.inputs) if k != "filmed"]

    def measured(forecasts: list[Run], seconds: float) -> Result:
        figure = case.measure([{k: run[k] for k in names} for run in forecasts], truths, train)
        return Result(figure, case.target, seconds, case.seconds, case.measure is valid_time)

    if trial.options.plain:
        for run in train + tests if "frames" in names else []:
            run["filmed"] = forms.read(forms.write(trial.folder / "clip.mp4", run), run)["frames"]
        started = time.process_time()
        forecasts = plain.forecast(case, train, tests)
        return measured(forecasts, time.process_time() - started)

    product = Product(case, train, trial)
    result = measured([product.forecast(test) for test in tests], product.seconds)
    try:
        if case.bounded:
            check_bounded(product, train, tests[0])
        if trial.options.band and product.form == ".csv":
            return replace(result, remark=band(product, tests, truths, names))
    except Failed as reason:
        return replace(result, sound=False, remark=str(reason))
    return result
