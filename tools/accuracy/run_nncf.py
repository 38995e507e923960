"""Quantizes an ONNX model with NNCF, in its environment, and prints the CPU seconds of that.

usage: run_nncf.py MODEL.onnx CALIBRATION.npz OUTPUT.onnx transformer|other
"""

import sys
import time

import nncf
import numpy as np
import onnx


def main() -> None:
    source, calibration, destination, kind = sys.argv[1:]
    arrays = dict(np.load(calibration))
    count = len(next(iter(arrays.values())))
    samples = [{name: each[i : i + 1] for name, each in arrays.items()} for i in range(count)]
    start = time.process_time()
    quantized = nncf.quantize(
        onnx.load(source),
        nncf.Dataset(samples),
        subset_size=count,
        model_type=nncf.ModelType.TRANSFORMER if kind == "transformer" else None,
    )
    onnx.save(quantized, destination)
    print(time.process_time() - start)


if __name__ == "__main__":
    main()
