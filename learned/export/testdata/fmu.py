"""Uses the FMU of a driven oscillator as hosts do, and reports x and v after one second."""

import contextlib
import json
import math
import sys

import fmpy
from fmpy.fmi1 import FMICallException

from instances import Unit

path = json.load(sys.stdin)
unit = Unit(path)
outputs = unit.references("output")


def stepped(instance, dt=0.1):
    instance.doStep(0, dt)
    return instance.getReal(outputs)


def near(got, want):
    return math.dist(got, want) < 2e-3


def refused(call, *arguments):
    try:
        with contextlib.redirect_stdout(sys.stderr):
            call(*arguments)
    except FMICallException:
        return True
    return False


first, second = unit.start([11, 0], [2]), unit.start([9, 1], [0])
saved = first.getFMUstate()
expected = stepped(first)
assert stepped(second) != expected, "two instances share a state"

first.setReal(unit.references("input"), [-5])
first.setFMUstate(saved)
assert stepped(first) == expected, "a restored state goes another way"
serialized = first.serializeFMUstate(saved)
first.freeFMUstate(saved)
second.setFMUstate(second.deSerializeFMUstate(serialized))
assert stepped(second) == expected, "a serialised state goes another way"

assert refused(second.deSerializeFMUstate, bytes(len(serialized)))
assert refused(second.setReal, unit.references("input"), [math.nan])
assert refused(second.setReal, unit.references("parameter"), [1, 1])
assert refused(second.getReal, [99])
assert refused(second.doStep, 0, -1)
assert second.getReal(outputs) == expected, "a refused call changed the state"

second.reset()
assert near(second.getReal(outputs), [10, 0]), "an FMU that is reset is not at rest"
assert refused(second.setString, [0], ["11 0"])
assert refused(second.setString, [0], ["11 0 two"])
assert refused(second.setString, [0], ["11 0 nan"])
assert refused(second.setString, [0], ["11 1e300 2"])
assert refused(first.setString, [0], ["11 0 2"])
second.setString([0], ["11, 0, 2;\n"])
assert second.getString([0]) == [b"11, 0, 2;\n"]
assert near(second.getReal(outputs), [11, 0]), "the history is not the start"
saved = second.getFMUstate()
first.setFMUstate(saved)
second.freeFMUstate(saved)
assert near(first.getReal(outputs), [11, 0]), "a state that is saved before initialisation ends loses the history"
second.setString([0], [""])
assert near(second.getReal(outputs), [10, 0]), "an empty history does not undo the one before"
first.freeInstance()
second.freeInstance()

for _ in range(500):
    instance = unit.start([11, 0], [2])
    assert stepped(instance) == expected
    instance.terminate()
    instance.freeInstance()

# The oscillator is not damped at all. An input of 2 moves its rest by a third.
for values in {"u": 2}, {"u": 2, "x_start": 11, "history": "steady"}:
    result = fmpy.simulate_fmu(path, stop_time=1, start_values=values)
    assert all(near([x, v], [10 + 1 / 3, 0]) for _, x, v in result), f"{values} is not steady"
assert fmpy.simulate_fmu(path, stop_time=1, start_values={"u": 2, "x_start": 10})["v"].max() > 0.9, "a start is ignored"

result = fmpy.simulate_fmu(path, stop_time=1, start_values={"x_start": 11, "v_start": 0, "u": 2})
json.dump([result["x"][-1], result["v"][-1]], sys.stdout)
