"""Lorenz beside PySINDy, on the same rows in the same run. PySINDy's better figure is the target."""

import importlib
import time
from dataclasses import replace

import numpy as np

import forecasts
import logs
from case import Run, cut, valid_time
from real import Absent
from trial import Result, Trial


def rival(train: Run, tests: list[Run], order: int) -> tuple[float, float]:
    """PySINDy's valid seconds with differences of an order, and the CPU seconds of its fit."""
    try:
        pysindy = importlib.import_module("pysindy")
    except ImportError as reason:
        raise Absent("give make a PYTHON that has pysindy") from reason
    model = pysindy.SINDy(differentiation_method=pysindy.FiniteDifference(order=order))
    started = time.process_time()
    model.fit(np.stack([train[k] for k in "xyz"], 1), t=train["t"])
    seconds = time.process_time() - started
    # Its own simulate spends minutes in checks of its arguments.
    weights, powers = model.coefficients(), model.feature_library.powers_
    paths = [
        logs.flow(lambda _, s: list(weights @ np.prod(s**powers, 1)), [test[k][0] for k in "xyz"], test["t"])
        for test in tests
    ]
    runs = [dict(zip("xyz", path[:, 1:], strict=True)) for path in paths]
    return valid_time(runs, [cut(test, 1) for test in tests], [train]), seconds


def score(trial: Trial) -> Result:
    case = next(case for case in logs.CASES if case.name == "lorenz")
    [train], tests = case.make(np.random.default_rng(trial.options.seed))
    (plain, _), (fine, seconds) = rival(train, tests, 2), rival(train, tests, 6)
    remark = f"PySINDy: {plain:.3g} by default, {fine:.3g} with sixth-order differences, in {seconds:.2g} CPU s"
    return replace(forecasts.score(case, trial), target=max(plain, fine), remark=remark)
