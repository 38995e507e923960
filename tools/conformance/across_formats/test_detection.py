"""TFLite_Detection_PostProcess. The judge is the runtime's own kernel."""

import flatbuffers
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from conformance.harness import OP_TOLERANCE, Converted, assert_matches, convert
from conformance.tensorflow.cases import save

OP = "TFLite_Detection_PostProcess"
BOXES = 40
RANDOM = np.random.default_rng(0)
INPUTS = {
    "boxes": RANDOM.normal(size=(1, BOXES, 4)).astype("f"),
    "scores": RANDOM.uniform(size=(1, BOXES, 4)).astype("f"),
    "anchors": RANDOM.uniform(0.3, 0.7, (BOXES, 4)).astype("f"),
}
OPTIONS = {
    "max_detections": 8,
    "max_classes_per_detection": 1,
    "num_classes": 3,
    "nms_score_threshold": 0.3,
    "nms_iou_threshold": 0.4,
    "y_scale": 10.0,
    "x_scale": 8.0,
    "h_scale": 5.0,
    "w_scale": 4.0,
}


def table(kind, **fields):
    made = getattr(schema, kind + "T")()
    vars(made).update(fields)
    return made


def as_tflite(options, folder):
    shapes = {name: list(x.shape) for name, x in INPUTS.items()} | {f"y{i}": [] for i in range(4)}
    tensors = [table("Tensor", name=name, shape=shape) for name, shape in shapes.items()]
    ports = {"inputs": [0, 1, 2], "outputs": [3, 4, 5, 6]}
    op = table("Operator", customOptions=list(flexbuffers.Dumps(options)), **ports)
    custom = schema.BuiltinOperator.CUSTOM
    model = table(
        "Model",
        version=3,
        buffers=[table("Buffer")],
        operatorCodes=[
            table("OperatorCode", builtinCode=custom, deprecatedBuiltinCode=custom, customCode=OP)
        ],
        subgraphs=[table("SubGraph", tensors=tensors, operators=[op], **ports)],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    (folder / "custom.tflite").write_bytes(builder.Output())
    return folder / "custom.tflite"


def as_graph_def(options, folder):
    with tf.Graph().as_default() as graph:
        for name, x in INPUTS.items():
            tf.compat.v1.placeholder(tf.float32, x.shape, name)
    graph_def = graph.as_graph_def()
    node = graph_def.node.add(name=OP, op=OP, input=INPUTS)
    for name, value in options.items():
        setattr(node.attr[name], {bool: "b", int: "i", float: "f"}[type(value)], value)
    return save(graph_def, folder)


def detections(model):
    interpreter = model.interpreter()
    interpreter.allocate_tensors()
    for port, x in zip(interpreter.get_input_details(), INPUTS.values(), strict=True):
        interpreter.set_tensor(port["index"], x)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"num_classes": 4, "nms_score_threshold": float(np.sort(INPUTS["scores"], None)[-3])},
        {"max_classes_per_detection": 2},
        {"max_detections": 100},
        {"use_regular_nms": True, "detections_per_class": 3},
        {"use_regular_nms": True, "max_detections": 200, "nms_score_threshold": 0.0},
    ],
)
def test_it_becomes_builtins(changes, tmp_path):
    options = OPTIONS | changes
    custom = as_tflite(options, tmp_path)
    expected = detections(Converted(custom))
    # The kernel leaves the other places as they were.
    found = int(expected[3][0]) * options["max_classes_per_detection"]
    assert found > 1
    for source in (custom, as_graph_def(options, tmp_path)):
        actual = detections(convert(source, tmp_path))
        assert actual[3] == expected[3]
        for got, wanted in zip(actual[:3], expected, strict=False):
            assert got.shape == wanted.shape
            assert_matches(got[:, :found], wanted[:, :found], OP_TOLERANCE, source.name)
            assert not got[:, found:].any()
