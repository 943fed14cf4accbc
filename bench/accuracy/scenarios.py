"""The bundled scenarios, trained again and scored on their unseen runs."""

import json
from dataclasses import dataclass

from trial import Failed, Result, Trial

VPT = ("valid", "vpt")


@dataclass(frozen=True)
class Scenario:
    name: str
    figure: tuple[str, ...]  # where it is among the model's scores in `doppel info --json`
    target: float
    seconds: float

    def score(self, trial: Trial) -> Result:
        seconds = trial.train(self.name, "--device", "cpu")
        figure = json.loads(trial.call("info", "m.doppel", "--json"))["scores"]["model"]
        for key in self.figure:
            figure = figure[key]
        if figure is None:
            raise Failed(f"{'.'.join(self.figure)} is not finite")
        return Result(figure, self.target, seconds, self.seconds, self.figure == VPT)


# A VPT may fall one point below that of the docs or the bundled model, and an error may rise by a tenth.
# Most of a point manifold's error is noise that no model removes, so it may rise by only a hundredth.
# CPU times are two to four times those of the docs, to allow for a slower core.
SCENARIOS = [
    Scenario("damped-pendulum", VPT, 99, 75),
    Scenario("elastic-pendulum", VPT, 93.5, 200),
    Scenario("double-pendulum", VPT, 89.4, 200),
    Scenario("swing-stick", VPT, 93.8, 210),
    Scenario("two-body", VPT, 99, 170),
    Scenario("arm", VPT, 97.5, 200),
    Scenario("arm-torus", VPT, 95.5, 215),
    Scenario("arm-cnn", VPT, 11.1, 200),
    Scenario("circular-motion", VPT, 99, 75),
    Scenario("driven-pendulum", ("rmse", "theta1"), 7.7e-6, 60),
    Scenario("burgers", ("relative_l1",), 0.00079, 25),
    Scenario("plume", ("rmse", "T"), 0.00029, 45),
    Scenario("arm-points", ("relative_error",), 0.0648, 25),
    Scenario("klein-points", ("relative_error",), 0.0538, 25),
]
