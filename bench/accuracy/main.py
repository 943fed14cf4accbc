"""Trains doppel with its defaults on each case, and holds it to a figure and a CPU time. See docs/accuracy.md."""

import argparse
import os
import sys
import tempfile
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, as_completed
from functools import partial
from pathlib import Path
from typing import Literal

import apple
import benchmarks
import camera
import clips
import explained
import fields
import forecasts
import logs
import rigs
import sindy
from case import Case
from real import Absent
from scenarios import SCENARIOS
from trial import Failed, Options, Result, Trial

type Scorer = Callable[[Trial], Result]
type Status = Literal["met", "SHORT", "skip"]


def scorers(cases: list[Case]) -> dict[str, Scorer]:
    return {case.name: partial(forecasts.score, case) for case in cases}


GROUPS: dict[str, dict[str, Scorer]] = {
    "logs": scorers(logs.CASES),
    "rigs": scorers(rigs.CASES),
    "peers": {"lorenz_beside_pysindy": sindy.score},
    "benchmarks": scorers(benchmarks.CASES) | {"apple": apple.score, "small_apple": apple.score_small},
    "fields": scorers(fields.CASES),
    "clips": scorers(clips.CASES),
    "camera": camera.SCORERS,
    "explained": explained.SCORERS,
    "scenarios": {scenario.name: scenario.score for scenario in SCENARIOS},
}
CASES = {name: scorer for group in GROUPS.values() for name, scorer in group.items()}
WITHOUT_RIVAL = {"apple", "small_apple"}.union(*(GROUPS[g] for g in ("peers", "camera", "explained", "scenarios")))


def run(name: str, options: Options) -> tuple[Status, str]:
    if options.plain and name in WITHOUT_RIVAL:
        return "skip", "the plain rival cannot take this case"
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve() / name
        folder.mkdir(parents=True, exist_ok=True)
        try:
            result = CASES[name](Trial(folder, options))
        except Absent as reason:
            return "skip", str(reason)
        except Failed as reason:
            return "SHORT", str(reason)
        except Exception as reason:  # such as a forecast of the wrong shape, which must not stop the other cases
            traceback.print_exc()
            return "SHORT", repr(reason)
    return "met" if result.met(timed=not (options.untimed or options.plain)) else "SHORT", str(result)


def parse() -> tuple[list[str], int, Options]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"cases, or the groups {', '.join(GROUPS)}; by default all")
    add("--doppel", type=lambda path: Path(path).resolve(), default="bin/doppel")
    add("--seed", type=int, default=0, help="of the generated data and of training")
    add("--jobs", type=int, default=os.environ.get("GOMAXPROCS") or os.cpu_count(), help="cases at a time, one a core")
    add("--keep", type=Path, help="a folder in which to leave each case's files, model and log")
    add("--csv", action="store_true", help="write fields as CSV in place of .npz")
    add("--band", action="store_true", help="also measure predict's 90%% band")
    add("--plain", action="store_true", help="measure plain.py in place of doppel")
    add("--untimed", action="store_true", help="report CPU time, but do not judge it")
    given = vars(parser.parse_args())
    wanted, jobs = given.pop("names") or list(GROUPS), given.pop("jobs")
    if unknown := [name for name in wanted if name not in GROUPS and name not in CASES]:
        parser.error(f"no case or group is named {', '.join(unknown)}: choose from {', '.join([*GROUPS, *CASES])}")
    if jobs < 1:
        parser.error("--jobs must be at least 1")
    names = dict.fromkeys(name for word in wanted for name in GROUPS.get(word, [word]))
    return list(names), jobs, Options(**given)


def main() -> None:
    names, jobs, options = parse()
    having: dict[Status, list[str]] = {"met": [], "SHORT": [], "skip": []}
    with ProcessPoolExecutor(min(jobs, len(names))) as pool:
        running = {pool.submit(run, name, options): name for name in names}
        try:
            for done in as_completed(running):
                status, line = done.result()
                having[status].append(running[done])
                print(f"{status:5} {running[done]:18}{line}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    summary = [f"{len(having['met'])} of {len(names)} met"]
    for words, cases in ("short on", having["SHORT"]), ("skipped", having["skip"]):
        if cases:
            summary.append(f"{words} {', '.join(sorted(cases, key=names.index))}")
    print("; ".join(summary))
    sys.exit(bool(having["SHORT"]) or not having["met"])


if __name__ == "__main__":
    main()
