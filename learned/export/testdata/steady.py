"""Reports the outputs with which an FMU starts, given only an input of 2."""

import json
import sys

from instances import Unit

unit = Unit(json.load(sys.stdin))
json.dump(unit.start(None, [2]).getReal(unit.references("output")), sys.stdout)
