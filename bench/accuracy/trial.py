"""One case's use of doppel, and what came of it."""

import os
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path


class Failed(Exception):
    """doppel gave an error, or a forecast ran away."""


@dataclass(frozen=True)
class Options:
    doppel: Path
    seed: int
    keep: Path | None
    csv: bool
    band: bool
    plain: bool
    untimed: bool


@dataclass(frozen=True)
class Result:
    figure: float
    target: float
    seconds: float  # the CPU time of training
    allowed: float
    higher_is_better: bool = False
    remark: str = ""
    sound: bool = True  # false if a check beside the figure failed

    def met(self, timed: bool) -> bool:
        reached = self.figure >= self.target if self.higher_is_better else self.figure <= self.target
        return reached and self.sound and (not timed or self.seconds <= self.allowed)

    def __str__(self) -> str:
        cost = f"{self.seconds:4.0f} CPU s (target {self.allowed:g})"
        return f"{self.figure:9.3g} (target {self.target:g}) {cost}  {self.remark}".rstrip()


@dataclass(frozen=True)
class Trial:
    """Runs doppel in a case's folder, on one core, and keeps what it says in log.txt."""

    folder: Path
    options: Options

    def call(self, *words: str | float | Path) -> str:
        command = [str(self.options.doppel), *map(str, words)]
        environment = os.environ | {"GOMAXPROCS": "1"}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        with open(self.folder / "log.txt", "a") as log:
            print("$ doppel", *words, "\n" + done.stderr + done.stdout, file=log)
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
            raise Failed(f"{words[0]}: {cause[:200]}")
        return done.stdout

    def train(self, *words: str | Path) -> float:
        """Writes m.doppel, and gives the CPU seconds that it took."""
        started = children_seconds()
        self.call("train", *words, "--seed", self.options.seed, "-o", "m.doppel")
        return children_seconds() - started


def children_seconds() -> float:
    """A process runs one case at a time, so the growth of this is that case's own."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
