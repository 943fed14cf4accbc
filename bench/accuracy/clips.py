"""Videos as people film them: clutter, noise, a hand-held camera, changing light, contact, and things that bend.

"frames" is what a perfect camera on a tripod would see, and forecasts are measured against it.
"filmed", where there is one, is what the model is shown instead.
"""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from case import Array, Case, Run, Split, cut, miss, red_centres
from fields import Rate, rk4

type Point = Array | tuple[float, float]
# The picture at a row, as seen at the coordinates x and y.
type Scene = Callable[[int, Array, Array], Array]

SIZE, RATE = 112, 30
Y, X = np.mgrid[:SIZE, :SIZE].astype("f4")
RED, DARK = (210, 40, 30), (40, 40, 40)


def over(picture: Array, distance: Array, colour: ArrayLike) -> Array:
    cover = np.clip(0.5 - distance, 0, 1)[..., None]
    return picture * (1 - cover) + cover * np.array(colour, "f4")


def disc(x: Array, y: Array, centre: Point, radius: float) -> Array:
    return np.hypot(x - centre[0], y - centre[1]) - radius


def box(x: Array, y: Array, centre: Point, half: Point) -> Array:
    return np.maximum(abs(x - centre[0]) - half[0], abs(y - centre[1]) - half[1])


def rod(x: Array, y: Array, start: Point, end: Point, radius: float) -> Array:
    e = np.subtract(end, start)
    along = np.clip(((x - start[0]) * e[0] + (y - start[1]) * e[1]) / (e @ e), 0, 1)
    return disc(x - along * e[0], y - along * e[1], start, radius)


def wall(rng: Generator) -> Callable[[Array, Array], Array]:
    """A cluttered wall, as a function of the coordinates."""
    boxes = [
        (rng.uniform(0, SIZE, 2), rng.uniform(3, 13, 2), rng.uniform(100, 215) + rng.uniform(-15, 15, 3))
        for _ in range(9)
    ]

    def draw(x: Array, y: Array) -> Array:
        picture = (170 + 12 * np.sin(x / 9) * np.cos(y / 13) - 0.15 * y)[..., None] * np.array([1, 0.98, 0.92], "f4")
        for centre, half, colour in boxes:
            picture = over(picture, box(x, y, centre, half), colour)
        return picture

    return draw


def path(f: Rate, state: list[float], rows: int, parts: int = 3) -> Array:
    """The states at each frame of state' = f(state, row)."""
    states = [np.array(state, float)]
    for row in range(rows - 1):
        now = states[-1]
        for _ in range(parts):
            now = rk4(f, now, row, 1 / RATE / parts)
        states.append(now)
    return np.array(states)


def wander(rng: Generator, rows: int, width: int, peak: list[float]) -> Array:
    """Smooth random paths."""
    bell = np.exp(-(np.linspace(-3, 3, 6 * width + 1) ** 2) / 2)
    paths = np.stack([np.convolve(rng.standard_normal(rows + 6 * width), bell, "valid") for _ in range(3)], 1)
    return (peak * paths / abs(paths).max(0)).astype("f4")


def film(pictures: Iterable[Array], **more: Array) -> Run:
    frames = np.array([np.clip(p + 0.5, 0, 255).astype("u1") for p in pictures])
    return dict(t=np.arange(len(frames)) / RATE, frames=frames, **more)


def carried_on(run: Run, rows: int) -> Split:
    """One clip: its first rows are for training, and the test starts from the last 30 of those."""
    return [cut(run, 0, rows)], [cut(run, rows - 30)]


def swing(rng: Generator, camera: Callable[[int, Scene], Array], radius: float = 6, rows: int = 750) -> Split:
    """15 s of a decaying pendulum, and by default the 10 s after. camera(row, draw) gives what is filmed."""
    backdrop, stiffness = wall(rng), rng.uniform(16, 20)
    angles = path(lambda s, _: np.array([s[1], -stiffness * np.sin(s[0]) - 0.05 * s[1]]), [0.85, 0], rows)[:, 0]
    still = backdrop(X, Y)

    def draw(row: int, x: Array, y: Array) -> Array:
        bob = np.array([56, 22]) + 58 * np.array([np.sin(angles[row]), np.cos(angles[row])])
        return over(
            over(still if x is X else backdrop(x, y), rod(x, y, (56, 22), bob, radius / 6), DARK),
            disc(x, y, bob, radius),
            RED,
        )

    return carried_on(
        film((draw(row, X, Y) for row in range(rows)), filmed=film(camera(row, draw) for row in range(rows))["frames"]),
        450,
    )


def tripod(rng: Generator) -> Split:
    return swing(rng, lambda row, draw: draw(row, X, Y))


def decay(rng: Generator) -> Split:
    """The tripod's clip, and the 40 s after it."""
    return swing(rng, lambda row, draw: draw(row, X, Y), rows=450 + 40 * RATE)


def last_swing(forecasts: list[Run], truths: list[Run], _: list[Run]) -> float:
    """The share by which the width of the red object's swing is wrong in the last 2 s."""
    forecast, truth = (np.ptp(red_centres(runs[0]["frames"][-2 * RATE :])[:, 0]) for runs in (forecasts, truths))
    return float(abs(forecast / truth - 1))


def hand_held(rng: Generator) -> Split:
    """The camera wanders by up to 3 pixels and turns by up to a degree."""
    shake = wander(rng, 750, 4, [3, 3, 0.017])
    return swing(
        rng,
        lambda row, draw: draw(
            row, X + shake[row, 0] - shake[row, 2] * (Y - 56), Y + shake[row, 1] + shake[row, 2] * (X - 56)
        ),
    )


def dimming(rng: Generator) -> Split:
    """The light falls by a quarter, and flickers."""
    gain = np.linspace(1.05, 0.8, 750) + rng.normal(0, 0.01, 750)
    return swing(rng, lambda row, draw: gain[row] * draw(row, X, Y))


def bystander(rng: Generator) -> Split:
    """The bob is small, and a larger hand moves at random in a corner."""
    hand = wander(rng, 750, 12, [12, 6, 0])[:, :2] + [92, 102]
    return swing(
        rng, lambda row, draw: over(draw(row, X, Y), rod(X, Y, hand[row], (130, 125), 8), (120, 90, 75)), radius=3
    )


def bounce(rng: Generator) -> Split:
    """A ball in a box, with hard contact."""
    backdrop, at, speed, pictures = (
        over(wall(rng)(X, Y), 102 - Y, (90, 70, 50)),
        np.array([30.0, 14]),
        np.array([rng.uniform(33, 41), 0]),
        [],
    )
    for _ in range(840):
        pictures.append(over(backdrop, disc(X, Y, at, 6), RED))
        for h in [1 / RATE / 100] * 100:
            at, speed = at + h * speed + [0, 250 * h * h], speed + [0, 500 * h]
            speed[
                np.array([at[0] < 6 and speed[0] < 0 or at[0] > 106 and speed[0] > 0, at[1] > 96 and speed[1] > 0])
            ] *= -0.99
    return carried_on(film(pictures), 750)


def crane(rng: Generator) -> Split:
    """A load swings under a sprung cart that a logged force pushes."""
    backdrop = over(wall(rng)(X, Y), box(X, Y, (56, 45), (56, 1)), DARK)

    def run() -> Run:
        force = np.repeat(rng.uniform(-2.5, 2.5, 57), 8)[:450]

        def f(s: Array, row: int) -> Array:
            sin, cos = np.sin(s[1]), np.cos(s[1])
            push = (force[row] - 4 * s[0] - 1.5 * s[2] + 0.3 * sin * (0.5 * s[3] ** 2 + 9.81 * cos)) / (
                1 + 0.3 * sin * sin
            )
            return np.array([s[2], s[3], push, -(push * cos + 9.81 * sin) / 0.5 - 0.15 * s[3]])

        def draw(s: Array) -> Array:
            cart = np.array([56 + 55 * s[0], 45])
            load = cart + 36 * np.array([np.sin(s[1]), np.cos(s[1])])
            return over(
                over(over(backdrop, box(X, Y, cart, (9, 5)), (30, 60, 170)), rod(X, Y, cart, load, 1.3), DARK),
                disc(X, Y, load, 4),
                RED,
            )

        return film(map(draw, path(f, [0, rng.uniform(-0.8, 0.8), 0, 0], 450)), force=force)

    return [run() for _ in range(4)], [run()]


def spiral(rng: Generator) -> Split:
    """A spiral wave of Barkley's reaction and diffusion."""
    u, v, a, pictures = (Y < 56).astype("f4"), np.float32(0.4) * (X < 56), np.float32(rng.uniform(0.77, 0.83)), []
    for step in range(2400 + 9 * 600):
        p = np.pad(u, 1, "edge")
        spread = (p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * u) / 0.42**2
        u, v = np.clip(u + 0.0125 * (spread + 50 * u * (1 - u) * (u - (v + 0.05) / a)), 1e-12, 1), v + 0.0125 * (u - v)
        if step >= 2400 and step % 9 == 0:
            pictures.append(np.stack([200 - 170 * v, 60 + 130 * v, 40 + 230 * v], -1))
    return carried_on(film(pictures), 450)


def flag(rng: Generator) -> Split:
    """A chequered cloth, bent by two travelling waves whose periods never line up."""
    backdrop, slow, fast = wall(rng)(X, Y), rng.uniform(4, 4.6), rng.uniform(7, 7.8)

    def draw(t: float) -> Array:
        x = (X - 14) / 84
        y = Y - 56 - x * (11 * np.sin(5 * x - slow * t) + 5 * np.sin(9 * x - fast * t))
        cloth = np.array([130, 130, 150], "f4") + np.tanh(3 * np.sin(16 * x) * np.sin(y / 3.5))[..., None] * np.array(
            [100, 90, -20], "f4"
        )
        return over(
            backdrop, box(X, y, (56, 0), (42, 22)), cloth * (1 + 0.15 * x * np.cos(5 * x - slow * t))[..., None]
        )

    return carried_on(film(map(draw, np.arange(750) / RATE)), 600)


CASES = [
    Case(tripod, 0.5, miss, history=30, seconds=90),
    Case(decay, 0.1, last_swing, history=30, seconds=90),
    Case(hand_held, 1, miss, history=30, seconds=90),
    Case(dimming, 0.5, miss, history=30, seconds=90),
    Case(bystander, 1, miss, history=30, seconds=90),
    Case(bounce, 1.5, miss, history=30, seconds=90),
    Case(crane, 0.5, miss, ("force",), 30, seconds=150),
    Case(spiral, 0.06, history=30, seconds=90),
    Case(flag, 0.15, history=30, seconds=150),
]
