"""What a moving camera costs: the apple's forecast with shake added, and a bob's path as `doppel track` measures it."""

import subprocess
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.random import Generator

import apple
import clips
import forms
from case import Array, Split, offset_miss, red_centres
from real import find
from trial import Failed, Result, Trial

HEIGHT, WIDTH, SHAKE = 360, 640, 3
MARGIN = 2 * SHAKE + 2


def pictures(path: Path, height: int = HEIGHT, width: int = WIDTH) -> Iterator[Array]:
    return (frame.reshape(height, width, 3) for frame in apple.frames(path, height * width * 3))


def shifted(picture: Array, by: Array) -> Array:
    """The picture moved by a fraction of a pixel, less a margin that hides what its edges cannot show."""
    (x, y), (right, down) = np.divmod(np.clip(by + SHAKE, 0, 2 * SHAKE), 1)
    part = picture[int(y) :, int(x) :][: HEIGHT - MARGIN + 1, : WIDTH - MARGIN + 1]
    part = part[:-1] + down * (part[1:] - part[:-1])
    return part[:, :-1] + right * (part[:, 1:] - part[:, :-1])


def write(path: Path, frames: Iterable[Array]) -> None:
    size = f"{WIDTH - MARGIN}x{HEIGHT - MARGIN}"
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", size, "-r", "60000/1001", "-i", "-"]
    encoding = ["-threads", "1", "-preset", "veryfast", "-crf", "14", "-pix_fmt", "yuv420p"]
    with subprocess.Popen(["ffmpeg", "-v", "error", "-y", *source, *encoding, path], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for frame in frames:
            encoder.stdin.write((frame + 0.5).astype("u1").tobytes())
    if encoder.returncode:
        raise Failed(f"ffmpeg could not write {path.name}")


def apple_path(frames: Iterable[Array]) -> Array:
    """The apple is a duller red than the suite's bobs, so its redness is doubled."""
    return np.concatenate([red_centres(2 * frame[None]) for frame in frames])


def shaken_apple(trial: Trial) -> Result:
    """The pixels by which the apple's forecast misses with shake added, over those without."""
    clip, rows = find("apple-video/apple.mov"), apple.SEEN + apple.AHEAD
    shake = clips.wander(np.random.default_rng(trial.options.seed), rows, 8, [SHAKE, SHAKE, 0])[:, :2]
    truth = apple_path(shifted(frame, np.zeros(2)) for frame in islice(pictures(clip), apple.SEEN, None))
    misses, seconds = [], 0.0
    for name, moves in ("plain", 0 * shake), ("shaken", shake):
        write(trial.folder / f"{name}.mp4", map(shifted, pictures(clip), moves))
        seconds = trial.train(f"{name}.mp4", "--to", str(apple.SEEN))
        forecast = trial.folder / f"{name}-next.mp4"
        trial.call("predict", "m.doppel", f"{name}.mp4", "--to", apple.SEEN, "--steps", apple.AHEAD, "-o", forecast)
        misses.append(offset_miss([apple_path(pictures(forecast, HEIGHT - MARGIN, WIDTH - MARGIN)) - truth]))
    return Result(misses[1] / misses[0], 1.5, seconds, 80, remark=f"{misses[1]:.2f} px against {misses[0]:.2f}")


def tracked(make: Callable[[Generator], Split], offset: float, trial: Trial) -> Result:
    """The RMS pixels between the bob and the nearest tracked point, less up to offset for the camera's mean pose."""
    (run,), _ = make(np.random.default_rng(trial.options.seed))
    clip = forms.write(trial.folder / "clip.mp4", run)
    seconds = trial.train(clip)
    trial.call("track", "m.doppel", clip, "-o", "tracks.csv")
    points = np.loadtxt(trial.folder / "tracks.csv", delimiter=",", skiprows=1)[:, 1:]
    # doppel puts the centre of the first pixel at (0.5, 0.5).
    truth = red_centres(run["frames"]) + 0.5
    misses = [offset_miss([points[:, k : k + 2] - truth], offset) for k in range(0, points.shape[1], 2)]
    return Result(min(misses), 0.2, seconds, 90, remark=f"of {len(misses)} points")


SCORERS: dict[str, Callable[[Trial], Result]] = {
    "shaken_apple": shaken_apple,
    "track_tripod": partial(tracked, clips.tripod, 0),
    "track_hand_held": partial(tracked, clips.hand_held, SHAKE),
}
