"""ONNX models, which ONNX Runtime answers for, or else the onnx package's own evaluator."""

from __future__ import annotations

import importlib.util
from pathlib import Path
from typing import Any

import onnx

from liteconv._calibration import by_name
from liteconv._frameworks.export import Export, Request, Routes
from liteconv._trees import Arrays


def routes(model: Any, request: Request) -> Routes:
    request.require_no_free_sizes("an ONNX model")
    has_runtime = importlib.util.find_spec("onnxruntime") is not None

    def export(folder: Path) -> Export:
        is_saved = isinstance(model, Path)
        path = model if is_saved else folder / "model.onnx"
        if not is_saved:
            onnx.save(model, path)
        graph = (onnx.load(path, load_external_data=False) if is_saved else model).graph
        weights = {each.name for each in graph.initializer}
        inputs = [each.name for each in graph.input if each.name not in weights]

        def answer(arrays: Arrays) -> Arrays:
            if has_runtime:
                import onnxruntime

                session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
            else:
                from onnx.reference import ReferenceEvaluator

                session = ReferenceEvaluator(onnx.load(path))
            names = [each.name for each in graph.output]
            return dict(zip(names, session.run(names, arrays), strict=True))

        sample = None if request.sample is None else by_name(request.sample, inputs)
        return Export(path, "ONNX Runtime" if has_runtime else "onnx", inputs, answer, sample)

    return {"onnx": export}
