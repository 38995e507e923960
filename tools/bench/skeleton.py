"""Strips a transformer to the ops that every converter has to keep, to time those alone.

The result computes nonsense. Of the other ops, only those remain that compute indices, change the
number of elements or join two layers.
"""

import math
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

ESSENTIAL = {"BATCH_MATMUL", "CONV_2D", "FULLY_CONNECTED", "GELU", "LOGISTIC", "SOFTMAX"}


class Skeleton:
    def __init__(self, source: Path) -> None:
        self.model = flatbuffer_utils.read_model(str(source))
        self.graph = self.model.subgraphs[0]
        self.reshape = len(self.model.operatorCodes)
        code = schema.BuiltinOperator.RESHAPE
        self.model.operatorCodes.append(schema.OperatorCodeT(code, builtinCode=code))

    def shape(self, tensor: int) -> list[int]:
        shape = self.graph.tensors[tensor].shape
        return [] if shape is None else list(shape)

    def is_essential(self, op: Any) -> bool:
        return flatbuffer_utils.opcode_to_name(self.model, op.opcodeIndex) in ESSENTIAL

    def live_ops(self) -> list[Any]:
        needed, ops = set(self.graph.outputs), []
        for op in reversed(self.graph.operators):
            if needed.intersection(op.outputs):
                needed.update(op.inputs)
                ops.append(op)
        return ops[::-1]

    def can_stand_for(self, tensor: int, result: int) -> bool:
        """Only floats do, since an index has to stay in range."""
        types = {self.graph.tensors[each].type for each in (tensor, result)}
        counts = {math.prod(self.shape(each)) for each in (tensor, result)}
        return types == {schema.TensorType.FLOAT32} and len(counts) == 1

    def bypass(self, op: Any, computed: list[int]) -> None:
        """Makes it a reshape of its latest operand that keeps all essential ops in use, if any."""
        essential = sum(map(self.is_essential, self.graph.operators))
        operands, result = op.inputs, op.outputs[0]
        for tensor in reversed(computed):
            if tensor in operands and self.can_stand_for(tensor, result):
                op.inputs = [tensor]
                if sum(map(self.is_essential, self.live_ops())) == essential:
                    op.opcodeIndex = self.reshape
                    op.builtinOptionsType = schema.BuiltinOptions.ReshapeOptions
                    op.builtinOptions = schema.ReshapeOptionsT(self.shape(result))
                    return
        op.inputs = operands

    def skip_reshapes(self) -> None:
        origins: dict[int, int] = {}
        for op in self.graph.operators:
            if op.opcodeIndex == self.reshape:
                op.inputs = [origins.get(op.inputs[0], op.inputs[0])]
                origins[op.outputs[0]] = op.inputs[0]
            op.inputs = [
                origins[x] if x in origins and self.shape(origins[x]) == self.shape(x) else x
                for x in op.inputs
            ]


def write_skeleton(source: Path, target: Path) -> Path:
    skeleton = Skeleton(source)
    computed: list[int] = []
    for op in skeleton.graph.operators:
        if not skeleton.is_essential(op) and len(op.outputs) == 1:
            skeleton.bypass(op, computed)
        computed.extend(op.outputs)
    skeleton.skip_reshapes()
    skeleton.graph.operators = skeleton.live_ops()
    flatbuffer_utils.write_model(skeleton.model, str(target))
    return target
