"""Files with the StableHLO builtins that have kernels. The judge is LiteRT on the old file."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from conformance.harness import Converted, convert, liteconv
from conformance.tensorflow.saved_models import random

TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int32": schema.TensorType.INT32,
    "bool": schema.TensorType.BOOL,
}
X, Y = random(3, 4), random(3, 4, seed=1)
SCALAR = np.zeros((), np.float32)


def table(kind, /, **fields):
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


class File:
    def __init__(self):
        self.model = table(
            "Model", version=3, operatorCodes=[], subgraphs=[None], buffers=[table("Buffer")]
        )

    def tensor(self, index, array, is_constant):
        self.model.buffers.append(
            table("Buffer", data=list(array.tobytes()) if is_constant else None)
        )
        buffer = len(self.model.buffers) - 1
        return table(
            "Tensor",
            name=f"t{index}",
            shape=list(array.shape),
            type=TYPES[array.dtype.name],
            buffer=buffer,
        )

    def graph(self, name, inputs, result, constants=(), options=None, /, **fields):
        """Of one op. Without a name it yields its last input."""
        operands = [*inputs, *constants]
        tensors = [
            self.tensor(i, x, len(inputs) <= i < len(operands))
            for i, x in enumerate([*operands, result])
        ]
        graph = table(
            "SubGraph",
            tensors=tensors,
            inputs=list(range(len(inputs))),
            outputs=[len(inputs) - 1],
            operators=[],
        )
        if name:
            code = getattr(schema.BuiltinOperator, name)
            op = table(
                "Operator",
                opcodeIndex=len(self.model.operatorCodes),
                inputs=list(range(len(operands))),
                outputs=[len(operands)],
            )
            if options:
                op.builtinOptions2Type = getattr(schema.BuiltinOptions2, options)
                op.builtinOptions2 = table(options, **fields)
            self.model.operatorCodes.append(
                table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
            )
            graph.operators, graph.outputs = [op], op.outputs
        return graph

    def callee(self, name, inputs=(SCALAR, SCALAR)):
        self.model.subgraphs.append(self.graph(name, inputs, inputs[0]))
        return len(self.model.subgraphs) - 1

    def check(self, folder, name, inputs, /, *arguments, **fields):
        main = self.model.subgraphs[0] = self.graph(name, inputs, *arguments, **fields)
        ends = {
            side: [table("TensorMap", name=f"t{i}", tensorIndex=i) for i in getattr(main, side)]
            for side in ("inputs", "outputs")
        }
        self.model.signatureDefs = [table("SignatureDef", signatureKey="serving_default", **ends)]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        old = Converted(folder / "old.tflite")
        old.path.write_bytes(builder.Output())
        named = {f"t{i}": x for i, x in enumerate(inputs)}
        convert(old.path, folder).check(named, old.run(named, xnnpack=False))
        assert name in liteconv("inspect", old.path).stdout
        assert liteconv("check", old.path).returncode == 0


@pytest.mark.parametrize("name", ["ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"])
def test_arithmetic(name, tmp_path):
    File().check(tmp_path, f"STABLEHLO_{name}", [X, Y], X)


@pytest.mark.parametrize("name", ["AND", "SHIFT_LEFT"])
def test_bits(name, tmp_path):
    x = np.int32([5, -3, 100, 7])
    File().check(tmp_path, f"STABLEHLO_{name}", [x, np.int32([1, 6, 0, 20])], x)


def test_composite(tmp_path):
    file = File()
    fields = {
        "name": "my.difference",
        "decompositionSubgraphIndex": file.callee("SQUARED_DIFFERENCE", [X, Y]),
        "compositeAttributes": [0],
    }
    file.check(
        tmp_path, "STABLEHLO_COMPOSITE", [X, Y], X, (), "StableHLOCompositeOptions", **fields
    )


@pytest.mark.parametrize("index", [-1, 0, 1, 2, 3])
def test_case(index, tmp_path):
    file = File()
    branches = [file.callee(name, [X]) for name in ("ABS", "NEG", "EXP")]
    inputs = [np.array(index, np.int32), X]
    file.check(
        tmp_path,
        "STABLEHLO_CASE",
        inputs,
        X,
        (),
        "StablehloCaseOptions",
        branchSubgraphIndices=branches,
    )


def test_pad(tmp_path):
    fields = {"edgePaddingLow": [1, -1], "edgePaddingHigh": [0, 2], "interiorPadding": [1, 0]}
    File().check(
        tmp_path, "STABLEHLO_PAD", [X], random(6, 5), [SCALAR + 7], "StablehloPadOptions", **fields
    )


def test_gather(tmp_path):
    fields = {
        "offsetDims": [1],
        "collapsedSliceDims": [0],
        "startIndexMap": [0, 1],
        "indexVectorDim": 1,
        "sliceSizes": [1, 2],
    }
    starts = np.int32([[2, 0], [0, 1], [1, 3]])
    File().check(
        tmp_path,
        "STABLEHLO_GATHER",
        [X, starts],
        random(3, 2),
        (),
        "StablehloGatherOptions",
        **fields,
    )


@pytest.mark.parametrize("combiner", [None, "STABLEHLO_ADD", "STABLEHLO_MAXIMUM"])
def test_scatter(combiner, tmp_path):
    file = File()
    fields = {
        "updateWindowDims": [1],
        "insertedWindowDims": [0],
        "scatterDimsToOperandDims": [0],
        "indexVectorDim": 1,
        "updateComputationSubgraphIndex": file.callee(combiner),
    }
    inputs = [X, np.int32([[2], [0], [2]]), Y]
    file.check(tmp_path, "STABLEHLO_SCATTER", inputs, X, (), "StablehloScatterOptions", **fields)


@pytest.mark.parametrize(("combiner", "start"), [("ADD", 0), ("STABLEHLO_MAXIMUM", -np.inf)])
def test_reduce_window(combiner, start, tmp_path):
    file = File()
    fields = {
        "windowDimensions": [2, 2],
        "windowStrides": [1, 2],
        "padding": [1, 0, 0, 0],
        "bodySubgraphIndex": file.callee(combiner),
    }
    arguments = random(3, 2), [SCALAR + start], "StablehloReduceWindowOptions"
    file.check(tmp_path, "STABLEHLO_REDUCE_WINDOW", [X], *arguments, **fields)
