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
assert second.getReal(outputs) == [float(v.start) for v in unit.variables("parameter")]
first.freeInstance()
second.freeInstance()

for _ in range(500):
    instance = unit.start([11, 0], [2])
    assert stepped(instance) == expected
    instance.terminate()
    instance.freeInstance()

result = fmpy.simulate_fmu(path, stop_time=1, start_values={"x_start": 11, "v_start": 0, "u": 2})
json.dump([result["x"][-1], result["v"][-1]], sys.stdout)
