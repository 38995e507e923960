"""Every TensorFlow op that liteconv imports, judged against TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

from conformance.across_formats import test_bitwise as bitwise
from conformance.across_formats import test_contractions as contractions
from conformance.across_formats import test_noise as noise
from conformance.across_formats import test_signal as signals
from conformance.across_formats import test_special_functions as special
from conformance.harness import RefusedError, convert, liteconv
from conformance.quantization import test_quantized_tensorflow as quantization
from conformance.tensorflow import test_assignments as assignments
from conformance.tensorflow import test_control_flow as flow
from conformance.tensorflow import test_ops_layers as layers
from conformance.tensorflow import test_ops_math as maths
from conformance.tensorflow import test_ops_movement as movement
from conformance.tensorflow import test_ops_without_builtins as without_builtins
from conformance.tensorflow import test_sizes as sizes
from conformance.tensorflow.cases import Case, check, floats, ints, weights

raw = tf.raw_ops
v1 = tf.compat.v1

INTEGER_TYPES = [np.bool_, np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64]
FLOAT_TYPES = [np.float16, tf.bfloat16.as_numpy_dtype, np.float32, np.float64]


def asserted(x):
    with tf.control_dependencies([raw.Assert(condition=x[0] < 9, data=["large"]), tf.no_op()]):
        return x + 1


def stateful_call(x):
    @tf.function
    def checked(x):
        return asserted(x)

    return checked(x)


def other_versions(x, ids):
    return [
        raw.Bincount(arr=ids, size=4, weights=x[:, 0]),
        raw.MatrixDiag(diagonal=x),
        raw.MatrixDiagV2(diagonal=x, k=1, num_rows=-1, num_cols=-1, padding_value=2.0),
        raw.MatrixDiagPartV2(input=x, k=[-1, 1], padding_value=2.0),
        raw.MatrixSetDiag(input=x, diagonal=-x[0]),
        raw.MatrixSetDiagV2(input=x, diagonal=-x[0], k=-1),
        raw.NonMaxSuppression(boxes=x, scores=x[:, 0], max_output_size=3, iou_threshold=0.1),
        *raw.Unique(x=ids),
        *raw.UniqueWithCountsV2(x=ids, axis=[0]),
    ]


CASES = {
    "other versions": Case(other_versions, floats(6, 4), ints(6, low=0, high=4)),
    "identities": Case(
        lambda x: [
            raw.Snapshot(input=x) + 1,
            tf.stop_gradient(x) + 2,
            raw.PreventGradient(input=x, message="no") + 3,
            tf.debugging.check_numerics(x, "bad") + 4,
            tf.ensure_shape(x, [None, 3]) + 5,
            *tf.identity_n([x * 2, x * 3]),
        ],
        floats(None, 3),
    ),
    "default": Case(lambda x: x * v1.placeholder_with_default(weights(3), [3]), floats(3)),
    "assert": Case(asserted, floats(3)),
    "call": Case(
        tf.function(lambda a, b: (b - a, tf.math.top_k(a, 2)[1], b)), floats(4), floats(4)
    ),
    "stateful call": Case(stateful_call, floats(3)),
}


def variable_v1(x):
    return x * tf.identity(v1.Variable(weights(3), use_resource=False))


def resource_variable(x):
    table = v1.Variable(weights(5, 3), use_resource=True)
    return tf.gather(table, x) + table.read_value()[0]


VARIABLES = {
    "reference": Case(variable_v1, floats(3)),
    "resource": Case(resource_variable, ints(None, 2, low=0, high=5)),
}


@pytest.mark.parametrize("name", CASES)
def test_op(name, tmp_path):
    CASES[name].check(tmp_path)


@pytest.mark.parametrize("name", VARIABLES)
def test_variable(name, tmp_path):
    case = VARIABLES[name]
    with pytest.raises(RefusedError, match="freeze the graph"):
        case.convert(tmp_path)
    spec = case.inputs["x0"]
    sample = spec.sample(np.random.default_rng(0), [3])
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(spec.dtype, spec.shape)
        y = case.function(x)
        session.run([each.assign(each.initial_value * 2) for each in v1.global_variables()])
        v1.saved_model.simple_save(session, str(tmp_path / "saved"), {"x": x}, {"y": y})
        expected = session.run(y, {x: sample})
    convert(tmp_path / "saved", tmp_path).check({"x": sample}, {"y": expected})


@pytest.mark.parametrize("dtype", [*INTEGER_TYPES, *FLOAT_TYPES])
def test_constant(dtype, tmp_path):
    def constants(x):
        values = np.array([0, 3, -100, 1]).astype(dtype)
        listed = [values[2:3], values[:2], values]
        return [x + tf.cast(v1.constant(each, shape=[4]), tf.float32) for each in listed]

    check(tmp_path, constants, floats(4))


# In test_indexing.py, and the last three in test_control_flow.py.
WITH_TESTS_OF_THEIR_OWN = """
    Bucketize CombinedNonMaxSuppression CropAndResize DenseBincount DynamicPartition DynamicStitch
    InvertPermutation LowerBound MatrixDiagPart MatrixDiagPartV3 MatrixSetDiagV3 MaxPoolWithArgmax
    NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5
    ScaleAndTranslate ScatterNd SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum
    SparseSegmentMean SparseSegmentSum SparseToDense TensorScatterAdd TensorScatterMax
    TensorScatterMin TensorScatterSub TensorScatterUpdate UniqueV2 UniqueWithCounts
    UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum UpperBound Where
    RefEnter RefSwitch _SwitchN XlaCallModule
    CudnnRNN CudnnRNNV2 CudnnRNNV3 CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2
    HashTableV2 LookupTableFindV2 LookupTableSizeV2 TFLite_Detection_PostProcess
    Multinomial RandomShuffle RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal
    XlaDynamicSlice XlaDynamicUpdateSlice
"""


def ops_of(case):
    graph_def = case.graph_def()
    bodies = [graph_def.node, *(function.node_def for function in graph_def.library.function)]
    return {node.op for body in bodies for node in body}


def ops_of_programs(programs):
    return {op for each in programs.values() for op in ops_of(Case(each, floats(4, 3), ints()))}


def test_every_listed_op_has_a_case():
    tested = set(WITH_TESTS_OF_THEIR_OWN.split())
    modules = layers, maths, movement, contractions, quantization, bitwise, signals, special
    for cases in (CASES, VARIABLES, *(module.CASES for module in modules)):
        for case in cases.values():
            tested |= ops_of(case)
    tested |= ops_of_programs(flow.PROGRAMS | flow.FUNCTION_PROGRAMS | sizes.SIZED_BY_VALUES)
    with flow.as_data_flow():
        tested |= ops_of_programs(flow.PROGRAMS)
    for function, *inputs in without_builtins.CASES.values():
        tested |= ops_of(Case(function, *inputs))
    tested |= {*assignments.OPS, *noise.STATELESS}
    listed = {
        line.split()[0] for line in liteconv("ops", "--format", "tensorflow").stdout.splitlines()
    }
    assert len(listed) > 100
    assert sorted(listed - tested) == []
