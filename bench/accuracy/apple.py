"""A filmed apple on a string: 1,000 frames to train on, and the 299 that follow to forecast."""

import json
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from case import Array
from real import find
from trial import Result, Trial

SEEN, AHEAD, VALUES = 1000, 299, 640 * 360 * 3
PERIOD = 2.078  # seconds


def frames(path: Path, values: int = VALUES) -> Iterator[Array]:
    """One at a time, since the whole clip takes gigabytes."""
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-pix_fmt", "rgb24", "-f", "rawvideo", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as decoder:
        assert decoder.stdout
        while pixels := decoder.stdout.read(values):
            yield np.frombuffer(pixels, "u1").astype("f4")


def measure(trial: Trial, clip: Path, values: int) -> Result:
    """The forecast's squared error as a share of the mean training frame's. `explain` must give the period to 1%."""
    seconds = trial.train(clip, "--to", str(SEEN))
    trial.call("predict", "m.doppel", clip, "--to", SEEN, "--steps", AHEAD, "-o", "next.mp4")
    truths = frames(clip, values)
    mean = sum(islice(truths, SEEN)) / SEEN
    pairs = zip(frames(trial.folder / "next.mp4", values), truths, strict=True)
    errors = np.array([(np.mean((frame - truth) ** 2), np.mean((mean - truth) ** 2)) for frame, truth in pairs])
    modes = json.loads(trial.call("explain", "m.doppel", "--json"))["modes"]
    period = 1 / max(modes, key=lambda mode: mode["share"])["frequency"] if modes else np.nan
    figure, remark = errors[:, 0].sum() / errors[:, 1].sum(), f"a period of {period:.3f} s for {PERIOD}"
    return Result(figure, 0.15, seconds, 80, remark=remark, sound=abs(period / PERIOD - 1) < 0.01)


def score(trial: Trial) -> Result:
    return measure(trial, find("apple-video/apple.mov"), VALUES)


def score_small(trial: Trial) -> Result:
    """The same clip at half its width and height."""
    source, clip = find("apple-video/apple.mov"), trial.folder / "small.mp4"
    encoding = ["-vf", "scale=320:180:flags=area", "-threads", "1", "-preset", "veryfast", "-crf", "12"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", source, *encoding, clip], check=True)
    return measure(trial, clip, VALUES // 4)
