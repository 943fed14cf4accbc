"""Starts the C and ONNX exports of a model of fields from a row, takes a step, and gives their outputs.

A masked cell is NaN, which travels here as null.
"""

import ctypes
import json
import sys

import numpy as np
import onnxruntime

job = json.load(sys.stdin)
row, drive = np.array(job["Row"], float), np.array(job["Input"], float)
history = np.concatenate([row, drive])

library, twin, from_c = ctypes.CDLL(job["Folder"] + "/twin.so"), ctypes.create_string_buffer(1 << 20), row.copy()
assert library.twin_reset(twin, ctypes.c_void_p(history.ctypes.data)) == 0
assert library.twin_step(twin, ctypes.c_double(job["DT"]), ctypes.c_void_p(drive.ctypes.data)) == 0
assert library.twin_output(twin, ctypes.c_void_p(from_c.ctypes.data)) == 0


def run(name: str, **feeds: np.ndarray) -> np.ndarray:
    session = onnxruntime.InferenceSession(f"{job['Folder']}/onnx/{name}.onnx")
    return session.run(None, {key: value.astype("f4") for key, value in feeds.items()})[0]


state = run("step", state=run("encode", history=history[None]), dt=np.array([job["DT"]]), input=drive[None])
from_onnx = run("decode", state=np.concatenate([state, state]))[1]
outputs = {"C": from_c, "ONNX": from_onnx}
json.dump({name: [None if np.isnan(v) else float(v) for v in values] for name, values in outputs.items()}, sys.stdout)
