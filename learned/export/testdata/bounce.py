"""Drops the FMU of a ball from 1.5 m, in steps that suit neither its rows nor its bounces."""

import json
import sys

import fmpy

request = json.load(sys.stdin)
start = {"height_start": 1.5, "speed_start": 0}
result = fmpy.simulate_fmu(request["Path"], stop_time=request["Time"], output_interval=request["Time"] / 37, start_values=start)
assert result["height"].min() > -1e-3, "the ball goes through the floor"
json.dump([result["height"][-1], result["speed"][-1]], sys.stdout)
