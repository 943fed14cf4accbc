"""Designs an LQR gain with python-control, on the linear model that `doppel explain -o DIR` wrote.

    doppel explain driven-pendulum --point theta1=3.14159 -o upright
    python examples/lqr/design.py upright

It prints the gain K and the operating point, for the control law u = u0 - K (y - y0).
"""

import json
import sys
from pathlib import Path

import control  # type: ignore[import-untyped]
import numpy as np

model = np.load(Path(sys.argv[1]) / "linear.npz")
plant = control.ss(model["A"], model["B"], model["C"], model["D"])
# The pendulum's states are its outputs, so C is the identity and the gain acts on what is measured.
gain, _, _ = control.lqr(plant, np.eye(plant.nstates), np.eye(plant.ninputs))
print(json.dumps({"gain": gain.tolist(), "u0": model["u0"].tolist(), "y0": model["y0"].tolist()}))
