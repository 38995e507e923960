"""Quantizes a float .tflite file to int8 with AI Edge Quantizer, in its environment.

usage: run_edge_quantizer.py MODEL.tflite CALIBRATION.npz OUTPUT.tflite
"""

import sys
from pathlib import Path

import numpy as np
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import quantizer, recipe


def main() -> None:
    source, calibration, destination = sys.argv[1:]
    arrays = dict(np.load(calibration))
    count = len(next(iter(arrays.values())))
    samples = [{name: each[i : i + 1] for name, each in arrays.items()} for i in range(count)]
    # It knows tensors by their names, which have to differ.
    model = flatbuffer_utils.read_model(source)
    for index, tensor in enumerate(model.subgraphs[0].tensors):
        tensor.name = f"tensor{index}".encode()
    flatbuffer_utils.write_model(model, destination)
    tool = quantizer.Quantizer(destination, recipe.static_wi8_ai8())
    for end in ("INPUT", "OUTPUT"):
        tool.update_quantization_recipe(".*", end, algorithm_key="no_quantize")
    result = tool.quantize(tool.calibrate({"serving_default": samples}))
    Path(destination).write_bytes(bytes(result.quantized_model))


if __name__ == "__main__":
    main()
