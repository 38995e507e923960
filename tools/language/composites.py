"""One layer's attention as liteconv writes it, beside the composite that XNNPACK takes."""

import copy
import statistics
import time
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from conformance.harness import OP_TOLERANCE, Arrays, Converted, convert, relative_error

GROUPS, HEADS, SIZE, CONTEXT = 3, 9, 64, 1024
ROUNDS = 200


def attention(length: int, *, by_position: bool) -> str:
    """The composite's caches are `by_position`. A decoder's are already in the products' layout."""
    rows = HEADS // GROUPS * length
    if by_position:
        caches = f"""
            input k: f32[1,{CONTEXT},{GROUPS},{SIZE}]
            input v: f32[1,{CONTEXT},{GROUPS},{SIZE}]
            %keys = transpose(k, perm=[0,2,1,3])
            %values = transpose(v, perm=[0,2,3,1])"""
        keys, values = "%keys", "%values"
    else:
        caches = f"""
            input k: f32[1,{GROUPS},{CONTEXT},{SIZE}]
            input v: f32[1,{GROUPS},{SIZE},{CONTEXT}]"""
        keys, values = "k", "v"
    scores = f"%scores = batch_matmul(%queries, {keys}, adj_x=false, adj_y=true)"
    if length == 1:
        scores = f"""
            %turned = batch_matmul({keys}, %queries, adj_x=false, adj_y=true)
            %scores = transpose(%turned, perm=[0,1,3,2])"""
    return f"""graph serving_default {{
        input q: f32[1,{length},{HEADS},{SIZE}]
        {caches}
        input mask: f32[1,1,{length},{CONTEXT}]
        %by_head = transpose(q, perm=[0,2,1,3])
        %queries = reshape(%by_head, shape=[1,{GROUPS},{rows},{SIZE}])
        {scores}
        %masks = concat({", ".join(["mask"] * (HEADS // GROUPS))}, axis=2)
        %masked = add(%scores, %masks)
        %weights = softmax(%masked, axis=3)
        %mixed = batch_matmul(%weights, {values}, adj_x=false, adj_y=true)
        %heads = reshape(%mixed, shape=[1,{HEADS},{length},{SIZE}])
        %joined = transpose(%heads, perm=[0,2,1,3])
        output y = %joined
    }}"""


def converted(text: str, folder: Path) -> Converted:
    folder.mkdir()
    (folder / "graph.txt").write_text(text)
    return convert(folder / "graph.txt", folder)


def wrap_in_composite(file: Converted) -> None:
    """The file's graph becomes the decomposition."""
    model = schema.ModelT.InitFromObj(file.flatbuffer())
    main = model.subgraphs[0]
    model.subgraphs.append(copy.deepcopy(main))
    code, op = schema.OperatorCodeT(), schema.OperatorT()
    code.builtinCode = schema.BuiltinOperator.STABLEHLO_COMPOSITE
    code.deprecatedBuiltinCode = schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
    op.opcodeIndex, op.inputs, op.outputs = len(model.operatorCodes), main.inputs, main.outputs
    op.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    op.builtinOptions2 = options = schema.StableHLOCompositeOptionsT()
    options.name = "odml.scaled_dot_product_attention"
    options.decompositionSubgraphIndex = 1
    options.compositeAttributes = list(flexbuffers.Dumps({"scale": 1.0}))
    model.operatorCodes.append(code)
    main.operators = [op]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    file.path.write_bytes(builder.Output())


def milliseconds(cases: list[tuple[Converted, Arrays]]) -> list[float]:
    """The models take turns, so that a disturbance meets all alike."""
    interpreters = [model.interpreter() for model, _ in cases]
    for interpreter, (_, inputs) in zip(interpreters, cases, strict=True):
        interpreter.get_signature_runner()(**inputs)
    times: list[list[float]] = [[] for _ in cases]
    for _ in range(ROUNDS):
        for interpreter, taken in zip(interpreters, times, strict=True):
            start = time.perf_counter()
            interpreter.invoke()
            taken.append(time.perf_counter() - start)
    return [1e3 * statistics.median(taken) for taken in times]


def run(scratch: Path) -> list[str]:
    random, shortfalls = np.random.default_rng(0), []
    for length in (1, 128):
        ours = converted(attention(length, by_position=False), scratch / f"ours_{length}")
        other = converted(attention(length, by_position=True), scratch / f"other_{length}")
        wrap_in_composite(other)
        k, v = random.standard_normal((2, 1, CONTEXT, GROUPS, SIZE), np.float32)
        theirs = {
            "q": random.standard_normal((1, length, HEADS, SIZE), np.float32) / 8,
            "k": k,
            "v": v,
            "mask": random.standard_normal((1, 1, length, CONTEXT), np.float32),
        }
        mine = theirs | {"k": k.transpose(0, 2, 1, 3), "v": v.transpose(0, 2, 3, 1)}
        assert relative_error(other.run(theirs)["y"], ours.run(mine)["y"]) <= OP_TOLERANCE
        plain, composite = milliseconds([(ours, mine), (other, theirs)])
        print(f"{length} tokens: {plain:.3g} ms, and {composite:.3g} ms as a composite")
        if composite < 0.9 * plain:
            shortfalls.append(f"a composite gains nothing for {length} tokens")
    return shortfalls
