"""Runs each job's graph for each of its first inputs: all at once if the graph takes a batch."""

import json
import sys

from graphs import Graph


def run(job):
    graph = Graph(job["Path"])
    batches = [job["Firsts"]] if graph.batched else job["Firsts"]
    return {"Batched": graph.batched, "Results": [y for batch in batches for y in graph(batch, *job["Other"])]}


json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
