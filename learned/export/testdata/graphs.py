"""Checks and runs ONNX files."""

import numpy as np
import onnx
import onnxruntime


class Graph:
    def __init__(self, path):
        onnx.checker.check_model(path, full_check=True)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        self.inputs = self.session.get_inputs()
        self.batched = self.inputs[0].shape[:1] == ["batch"]

    def __call__(self, *arguments):
        """Runs the graph on as many of the arguments as it takes, and flattens its result."""
        feed = {
            i.name: np.array(values, np.float32).reshape([-1 if isinstance(d, str) else d for d in i.shape])
            for i, values in zip(self.inputs, arguments)
        }
        return self.session.run(None, feed)[0].ravel().tolist()
