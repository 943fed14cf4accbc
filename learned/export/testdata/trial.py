"""Takes each export of one model through a trial, as clients_models_test.go describes it."""

import collections
import ctypes
import json
import sys

import numpy as np

from graphs import Graph
from instances import Unit

trial = json.load(sys.stdin)
folder, frames, steps = trial["Folder"], trial["Frames"], trial["Steps"]
history, history_inputs = trial["History"], trial["HistoryInputs"]
long = trial["Long"]
rows = np.hstack([history, history_inputs])
output_count, input_count = len(history[0]), len(history_inputs[0])


def run_c():
    library = ctypes.CDLL(folder + "/twin.so")
    library.twin_distance.restype = ctypes.c_double
    twin = ctypes.create_string_buffer(ctypes.c_long.in_dll(library, "twin_bytes").value)

    def call(name, *arguments):
        status = library["twin_" + name](twin, *arguments)
        assert status == 0, (name, status)

    def get(name, length, dtype=np.float64):
        values = np.zeros(length, dtype)
        call(name, values.ctypes)
        return values.tolist()

    trace = collections.defaultdict(list)
    given = [np.array(history, np.float32), np.array(history_inputs, float)] if frames else [rows.astype(float)]
    if long:
        call("follow", *(values.ctypes for values in given), ctypes.c_long(len(rows)))
    else:
        call("reset", *(values.ctypes for values in given))
    for step in [None] + steps:
        if step:
            call("step", ctypes.c_double(step["DT"]), np.array(step["Input"], float).ctypes)
            if step["Then"]:
                call("set_input", np.array(step["Then"], float).ctypes)
        trace["States"] += get("get_state", trial["State"])
        trace["Distances"].append(library.twin_distance(twin))
        if trial["Keypoints"]:
            trace["Keypoints"] += get("keypoints", 2 * trial["Keypoints"])
        if not frames:
            trace["Outputs"] += get("output", output_count)
    if frames:
        trace["Outputs"] = get("output", output_count, np.float32)
    for kind, count in ("output", 0 if frames else output_count), ("input", input_count):
        if count:
            trace["Names"] += [name.decode() for name in (ctypes.c_char_p * count).in_dll(library, f"twin_{kind}_names")]
    return trace


def run_onnx():
    encode, decode = Graph(f"{folder}/onnx/{'start' if long else 'encode'}.onnx"), Graph(folder + "/onnx/decode.onnx")
    advance = Graph(folder + "/onnx/step.onnx") if steps else decode
    metadata = {key: json.loads(text) for key, text in advance.session.get_modelmeta().custom_metadata_map.items()}
    assert [i.name for i in decode.inputs] == ["state", "input"][: 2 if metadata["feed_through"] else 1]
    if steps:
        assert [i.name for i in advance.inputs] == ["state", "dt", "input"][: 3 if input_count else 2]

    trace = collections.defaultdict(list, Names=metadata.get("outputs", []) + metadata["inputs"])
    state = encode(history, history_inputs) if frames else encode(rows)
    for step in [None] + steps:
        for _ in range(step["Parts"] if step else 0):
            assert step["DT"] / step["Parts"] <= 1.1 * metadata["max_dt"]
            state = advance(state, step["DT"] / step["Parts"], step["Input"])
        trace["States"] += state
        present = (step["Then"] or step["Input"]) if step else history_inputs[-1]
        if not frames:
            trace["Outputs"] += decode(state, present)
    if frames:
        trace["Outputs"] = decode(state, present)
    return trace


def run_fmu():
    unit = Unit(folder + "/twin.fmu")
    # A name that FMI does not allow is kept as the description.
    named = ([] if frames else unit.variables("output")) + unit.variables("input")
    trace = collections.defaultdict(list, Names=[v.description or v.name for v in named])
    text = json.dumps(rows.tolist()) if long and not frames else None
    instance, time = unit.start(None if text else trial["Start"], history_inputs[-1], text), 0
    for step in [None] + steps:
        if step:
            instance.setReal(unit.references("input"), step["Input"])
            instance.doStep(time, step["DT"])
            time += step["DT"]
            if step["Then"]:
                instance.getReal(unit.references("output"))
                instance.setReal(unit.references("input"), step["Then"])
        trace["Outputs"] += instance.getReal(unit.references("output"))
        trace["Distances"] += instance.getReal(unit.references("local"))
    return trace


json.dump({"C": run_c(), "ONNX": run_onnx(), "FMU": run_fmu()}, sys.stdout)
