"""What `doppel explain` says of systems whose laws are known. Each figure is the worst error over its tolerance."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import logs
from forecasts import Product
from trial import Failed, Result, Trial

type Equations = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Explanation:
    frequencies: list[float]
    dampings: list[float]
    delays: list[float]
    equations: Equations


def explain(trial: Trial) -> Explanation:
    told = json.loads(trial.call("explain", "m.doppel", "--json"))
    if not told["linear"]:
        raise Failed(" ".join(told["notes"]))
    frequencies, dampings = ([mode[key] for mode in told["modes"]] for key in ("frequency", "damping"))
    return Explanation(frequencies, dampings, told["linear"]["delay"], told["equations"] or {})


def worst(got: list[float], want: list[float]) -> float:
    if len(got) != len(want):
        raise Failed(f"it gives {len(got)} numbers, and not {len(want)}")
    return float(np.abs(np.divide(got, want) - 1).max())


# Each check has a generator in the state in which the log's maker got it, to draw the same system.


def lorenz(told: Explanation, _: np.random.Generator) -> tuple[float, str]:
    law: Equations = {"x": {"x": -10, "y": 10}, "y": {"x": 28, "y": -1, "x*z": -1}, "z": {"z": -8 / 3, "x*y": 1}}
    got, want = ({(k, term): c for k, terms in e.items() for term, c in terms.items()} for e in (told.equations, law))
    if got.keys() != want.keys():
        raise Failed(f"its terms are {told.equations}")
    error = worst([got[key] for key in want], list(want.values()))
    return error / 1e-3, f"coefficients within {error:.1e}"


def resonances(told: Explanation, rng: np.random.Generator) -> tuple[float, str]:
    frequency = worst(told.frequencies, list(np.array([5, 9, 17, 26, 41, 63]) * rng.uniform(0.9, 1.1, 6)))
    damping = worst(told.dampings, [0.02] * 6)
    return max(frequency / 0.005, damping / 0.1), f"frequencies within {frequency:.1e}, damping {damping:.1e}"


def dead_time(told: Explanation, rng: np.random.Generator) -> tuple[float, str]:
    delay = int(rng.integers(20, 32))
    return abs(told.delays[0] - delay) / 0.5, f"a delay of {told.delays[0]:g} s for {delay}"


def scorer(check: Callable[[Explanation, np.random.Generator], tuple[float, str]]) -> Callable[[Trial], Result]:
    case = next(case for case in logs.CASES if case.name == check.__name__)

    def score(trial: Trial) -> Result:
        train, _ = case.make(np.random.default_rng(trial.options.seed))
        seconds = Product(case, train, trial).seconds
        figure, remark = check(explain(trial), np.random.default_rng(trial.options.seed))
        return Result(figure, 1, seconds, case.seconds, remark=remark)

    return score


SCORERS = {f"explain_{check.__name__}": scorer(check) for check in (lorenz, resonances, dead_time)}
