"""Converts models of PyTorch, Keras, TensorFlow, JAX and ONNX to .tflite files."""

from liteconv._commands import check, inspect, run
from liteconv._conversion import convert
from liteconv._options import Options
from liteconv._results import (
    Check,
    Description,
    Diagnostic,
    Error,
    File,
    Inspection,
    Port,
    Report,
    Result,
    Signature,
)
from liteconv._tflite_converter import (
    OpsSet,
    Optimize,
    RepresentativeDataset,
    TargetSpec,
    TFLiteConverter,
)

__all__ = [
    "Check",
    "Description",
    "Diagnostic",
    "Error",
    "File",
    "Inspection",
    "OpsSet",
    "Optimize",
    "Options",
    "Port",
    "Report",
    "RepresentativeDataset",
    "Result",
    "Signature",
    "TFLiteConverter",
    "TargetSpec",
    "check",
    "convert",
    "inspect",
    "run",
]
