"""Other tools' int8 models from the same samples. Their figures are kept beside the export."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from accuracy.subjects import Subject, on_onnx_runtime, rows
from conformance.harness import Array, Arrays, Converted
from zoo.environments import Environment

NNCF = Environment("nncf", pip=["nncf==3.4.0", "onnx==1.24.0", "onnxruntime==1.32.0"])
EDGE_QUANTIZER = Environment("edge-quantizer", pip=["ai-edge-quantizer==0.10.0"])
HERE = Path(__file__).parent


@dataclass(frozen=True)
class PeerResult:
    error: float
    size: int
    cpu_seconds: float | None = None


def on_litert(model: Path) -> Callable[[Arrays], Array]:
    runner = Converted(model).interpreter().get_signature_runner()
    return lambda inputs: runner(**inputs)["y"]


def nncf(subject: Subject, _float_file: Path, folder: Path) -> PeerResult:
    path, kind = folder / "nncf.onnx", "transformer" if subject.is_transformer else "other"
    printed = NNCF.run(HERE / "run_nncf.py", subject.model, subject.calibration, path, kind)
    seconds = float(printed.split()[-1])
    return PeerResult(subject.error(on_onnx_runtime(path)), path.stat().st_size, seconds)


def edge_quantizer(subject: Subject, float_file: Path, folder: Path) -> PeerResult:
    path = folder / "edge.tflite"
    EDGE_QUANTIZER.run(HERE / "run_edge_quantizer.py", float_file, subject.calibration, path)
    return PeerResult(subject.error(on_litert(path)), path.stat().st_size)


def tensorflow(subject: Subject, float_file: Path, folder: Path) -> PeerResult:
    """Its converter reads no ONNX, so the two steps of its quantizer run on our float file."""
    from tensorflow.lite.python import convert
    from tensorflow.lite.python.optimize.calibrator import Calibrator

    samples = rows(subject.calibration)
    calibrated = Calibrator(float_file.read_bytes()).calibrate(lambda: iter(samples))
    path = folder / "tensorflow.tflite"
    path.write_bytes(convert.mlir_quantize(calibrated))
    return PeerResult(subject.error(on_litert(path)), path.stat().st_size)


PEERS = {"NNCF": nncf, "AI Edge Quantizer": edge_quantizer, "TensorFlow": tensorflow}


def peer_result(name: str, subject: Subject, float_file: Path, folder: Path) -> PeerResult:
    record = subject.folder / f"{name}.json"
    if not record.exists():
        record.write_text(json.dumps(asdict(PEERS[name](subject, float_file, folder))))
    return PeerResult(**json.loads(record.read_text()))
