"""A second system of each kind in logs.py, to show that a method holds beyond the case that it was made for."""

import numpy as np
from numpy.random import Generator
from scipy.signal import butter, cheby1, lfilter

from case import Array, Case, Run, Split, cut, valid_time
from logs import flow, levels, noisy, respond


def amplifier(rng: Generator) -> Split:
    """Two third-order filters with a soft diode between them: a Wiener-Hammerstein system."""

    def run(rows: int) -> Run:
        u = rng.standard_normal(rows)
        x = lfilter(*cheby1(3, 1, 0.3), u)
        return dict(t=1e-4 * np.arange(rows), u=u, y=lfilter(*butter(3, 0.4), x - 0.3 * np.logaddexp(0, 3 * x - 1)))

    return [noisy(rng, run(8000), 0.002, "y")], [cut(run(2200), 200)]


def mixer(rng: Generator) -> Split:
    """Two valves that saturate, each behind its own dead time. The reading also jumps with the first."""
    near, far = int(rng.integers(6, 12)), int(rng.integers(20, 30))

    def run(rows: int) -> Run:
        hot, cold = levels(rng, rows + far, 5, 40), levels(rng, rows + far, 5, 40)
        mixed = np.tanh(1.5 * hot[far - near :][:rows]) - 0.7 * np.tanh(2 * cold[:rows])
        y = respond(-0.12, 0.12, mixed, 1)[0] + 0.15 * hot[far:]
        return dict(t=np.arange(rows), hot=hot[far:], cold=cold[far:], y=y)

    return [noisy(rng, run(3000), 0.005, "y")], [run(800)]


def heat_store(rng: Generator) -> Split:
    """A store that cools over 3,000 rows, read by a thermistor in a slow pocket near the heater."""

    def run(rows: int) -> Run:
        power = np.clip(0.5 + 0.4 * levels(rng, rows, 500, 2500) + 0.4 * levels(rng, rows, 10, 80), 0, 1)
        power[:30] = 0
        a = np.array([[-1 / 3000, 0, 0], [0, -1 / 150, 0], [1 / 20, 1 / 20, -1 / 20]])
        pocket = respond(a, np.array([[80 / 3000], [6 / 150], [0]]), power, 1)[2]
        return dict(t=10 * np.arange(rows), power=power, ohms=1e4 * np.exp(-0.03 * pocket))

    return [noisy(rng, run(6000), 10, "ohms") for _ in range(3)], [run(6000)]


def slider(rng: Generator) -> Split:
    """A pushed slider on a spring, which hits a stop on either side. Only its place is logged."""

    def run(rows: int) -> Run:
        push, x, q, v = 3 * levels(rng, rows, 20, 80), np.zeros(rows), 0.0, 0.0
        for k in range(rows - 1):
            for _ in range(100):
                v += 2e-4 * (push[k] - 4 * q - 1.5 * v)
                q += 2e-4 * v
                if abs(q) > 0.5 and q * v > 0:
                    q, v = np.copysign(0.5, q), -0.5 * v
            x[k + 1] = q
        return dict(t=0.02 * np.arange(rows), push=push, x=x)

    return [noisy(rng, run(3000), 0.0005, "x")], [run(600)]


def henon_x(rng: Generator) -> Split:
    """Hénon's map with one of its two coordinates logged."""

    def run(rows: int) -> Run:
        x = list(rng.uniform(0, 0.1, 2))
        for _ in range(rows + 50):
            x.append(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2])
        return dict(t=np.arange(rows), x=np.array(x[-rows:]))

    return [run(500)], [run(60) for _ in range(8)]


def rossler(rng: Generator) -> Split:
    def f(_: float, s: Array) -> list[float]:
        return [-s[1] - s[2], s[0] + 0.2 * s[1], 0.2 + s[2] * (s[0] - 5.7)]

    def run(rows: int) -> Run:
        t = 0.1 * np.arange(rows)
        x, y, z = flow(f, flow(f, rng.normal([5, 0, 0.1], [1, 1, 0.01]), np.array([0, 60.0]))[:, -1], t)
        return dict(t=t, x=x, y=y, z=z)

    return [run(2000)], [run(2000) for _ in range(4)]


def enzyme(rng: Generator) -> Split:
    """A substrate binds an enzyme in milliseconds and is used up in hours."""

    def f(_: float, s: Array) -> list[float]:
        bound = 400 * s[0] * (0.1 - s[1]) - 150 * s[1]
        return [-bound, bound - 0.01 * s[1], 0.01 * s[1]]

    t = np.r_[0, np.logspace(-4, 4, 90)]

    def run(amount: float) -> Run:
        return dict(zip("tSCP", [t, *flow(f, [amount, 0, 0], t, "Radau")], strict=True))

    return [run(amount) for amount in (0.5, 1, 1.5, 2)], [run(rng.uniform(1.1, 1.4))]


def lengths(rng: Generator) -> Split:
    """Wide swings of pendulums whose length is a constant column. Only the angle is logged."""
    t = 0.04 * np.arange(300)

    def run(length: float) -> Run:
        angle, _ = flow(lambda _, s: [s[1], -9.81 / length * np.sin(s[0]) - 0.2 * s[1]], [rng.uniform(0.8, 1.2), 0], t)
        return dict(t=t, length=np.asarray(length), angle=angle)

    return [noisy(rng, run(length), 0.002, "angle") for length in np.linspace(0.6, 1.2, 7)], [
        run(length) for length in rng.uniform(0.65, 1.15, 3)
    ]


def loaded_motor(rng: Generator) -> Split:
    """A motor drives a fan, and a load that differs between runs and is in no column."""

    def run(load: float) -> Run:
        volts, speed = 8 + 4 * levels(rng, 500, 10, 50), np.full(500, 20.0)
        for k in range(499):
            w = speed[k]
            for _ in range(20):
                w += 1e-3 * (12 * volts[k] - 1.5 * w - 0.02 * w * w - load)
            speed[k + 1] = w
        return dict(t=0.02 * np.arange(500), volts=volts, speed=speed)

    return [noisy(rng, run(load), 0.05, "speed") for load in np.linspace(0, 30, 5)], [
        run(load) for load in rng.uniform(3, 27, 3)
    ]


def mackey_glass(rng: Generator) -> Split:
    """The chaotic delay equation, with a delay of 17."""

    def run(rows: int) -> Run:
        x = list(rng.uniform(0.8, 1.2) + np.zeros(171))
        for _ in range(20 * rows + 3000):
            x.append(x[-1] + 0.1 * (0.2 * x[-171] / (1 + x[-171] ** 10) - 0.1 * x[-1]))
        return dict(t=2 * np.arange(rows), x=np.array(x[-20 * rows :: 20]))

    return [run(2500)], [run(800) for _ in range(6)]


def conveyor(rng: Generator) -> Split:
    """A belt whose drive has a soft limit. The test goes on three times as far as any training run."""

    def run(rows: int) -> Run:
        u = 0.4 + 0.6 * levels(rng, rows, 10, 60)
        u[:10] = 0
        metres = respond([[0, 1], [0, -2]], [[0], [2]], np.tanh(u), 0.1)[0]
        return dict(t=0.1 * np.arange(rows), u=u, metres=metres)

    return [noisy(rng, run(1000), 0.005, "metres") for _ in range(2)], [run(3000)]


def step_test(rng: Generator) -> Split:
    """Two lags behind a dead time, from 120 rows with a single step in them."""

    def run(valve: Array) -> Run:
        late = np.r_[np.zeros(5), valve[:-5] - 40]
        heat = respond([[-1 / 12, 0], [1 / 4, -1 / 4]], [[2 / 12], [0.0]], late, 1)[1]
        return dict(t=np.arange(len(valve)), valve=valve, temp=80 + heat)

    rest = np.full(20, 40.0)
    step, varied = np.r_[rest, np.full(100, 50.0)], np.r_[rest, 45 + 5 * levels(rng, 280, 20, 60)]
    return [noisy(rng, run(step), 0.1, "temp")], [run(varied)]


CASES = [
    Case(amplifier, 0.02, inputs=("u",), history=50, seconds=120),
    Case(mixer, 0.02, inputs=("hot", "cold"), history=64),
    Case(heat_store, 0.02, inputs=("power",), history=16),
    Case(slider, 0.1, inputs=("push",), history=8),
    Case(henon_x, 20, valid_time, history=2, bounded=True),
    Case(rossler, 100, valid_time, bounded=True),
    Case(enzyme, 0.03),
    Case(lengths, 0.05, history=16),
    Case(loaded_motor, 0.05, inputs=("volts",), history=60),
    Case(mackey_glass, 500, valid_time, history=32, bounded=True),
    Case(conveyor, 0.02, inputs=("u",), history=8),
    Case(step_test, 0.05, inputs=("valve",), history=10, seconds=20),
]
