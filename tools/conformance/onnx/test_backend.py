"""The backend tests of the onnx package: each passes, or is refused and listed as such."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, numpy_helper
from onnx.backend.test.loader import load_model_tests

from conformance.harness import OP_TOLERANCE, RefusedError, assert_matches, convert
from conformance.onnx.cases import Net, run_onnx_runtime

REFUSED = set(Path(__file__).with_name("backend_refused.txt").read_text().split())

COUNTED_TYPES = {
    getattr(TensorProto, name)
    for name in ("FLOAT", "INT8", "UINT8", "INT16", "INT32", "INT64", "BOOL")
}
# ONNX Runtime does not give their stored answers, and is the judge instead.
MISRECORDED = {
    # Typed with four digits.
    "test_averagepool_2d_ceil_last_window_starts_on_pad",
    # It divides a window that ceil_mode lets overhang by another count.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    # They align the corners of a size that is not yet rounded.
    "test_resize_downsample_scales_cubic_align_corners",
    "test_resize_downsample_scales_linear_align_corners",
    # They wrap on overflow, where the specification and ONNX Runtime saturate.
    "test_qlinearmatmul_2D_int8_float32",
    "test_qlinearmatmul_3D_int8_float32",
    # Their losses are below what float32 tells from 1.
    *(
        f"test_sce_small_loss_float32_{reduction}{form}"
        for reduction in ("mean", "none", "sum")
        for form in ("", "_expanded")
    ),
}
# They compare a sum with infinity, which the summary says takes XNNPACK.
NEED_INFINITY = {
    "test_attention_4d_causal_nonpad_negative_offset_structural_empty_expanded",
    "test_attention_causal_boolmask_nan_robustness_expanded",
    "test_attention_local_window_gqa_rank4_mask_expanded",
}
RANDOM_OPS = {"Bernoulli", "RandomUniformLike"}


def model_of(case):
    return case.model or onnx.load(Path(case.model_dir) / "model.onnx")


def is_counted(case):
    graph = model_of(case).graph
    ports = [*graph.input, *graph.output]
    return (
        all(port.type.tensor_type.elem_type in COUNTED_TYPES for port in ports)
        and not any(node.op_type in RANDOM_OPS or "training" in node.domain for node in graph.node)
        and "training" not in case.name
    )


# Some cases compute their answers with an overflow.
with warnings.catch_warnings(action="ignore"):
    CASES = {
        f"{kind}/{case.name}": case
        for kind in ("node", "simple")
        for case in sorted(load_model_tests(kind=kind), key=lambda case: case.name)
        if is_counted(case)
    }


def read_arrays(case, side, names):
    if case.data_sets:
        values = case.data_sets[0][side == "output"]
    else:
        folder = Path(case.model_dir) / "test_data_set_0"
        values = [onnx.load_tensor(folder / f"{side}_{i}.pb") for i in range(len(names))]
    arrays = [numpy_helper.to_array(x) if isinstance(x, TensorProto) else x for x in values]
    return dict(zip(names, map(np.array, arrays), strict=True))


def convert_and_check(case, scratch):
    """With all inputs given at run time if possible, and else with all but the first frozen."""
    source = scratch / "model.onnx"
    onnx.save(model_of(case), source)
    model = onnx.load(source)
    constants = {tensor.name for tensor in model.graph.initializer}
    names = [port.name for port in model.graph.input if port.name not in constants]
    inputs = read_arrays(case, "input", names)
    expected = read_arrays(case, "output", [port.name for port in model.graph.output])
    if case.name in MISRECORDED:
        expected = run_onnx_runtime(source, inputs)
    try:
        converted = convert(source, scratch)
    except RefusedError:
        if len(names) < 2:
            raise
        frozen = [numpy_helper.from_array(inputs.pop(name), name) for name in names[1:]]
        model.graph.initializer.extend(frozen)
        onnx.save(model, scratch / "frozen.onnx")
        converted = convert(scratch / "frozen.onnx", scratch)
    if case.name not in NEED_INFINITY:
        converted.check(inputs, expected, tolerance=OP_TOLERANCE)
        return
    assert "without XNNPACK" in converted.summary
    for name, actual in converted.run(inputs).items():
        assert_matches(actual, expected[name], OP_TOLERANCE, name)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("backend")


@pytest.mark.parametrize("name", CASES)
def test_backend(name, scratch):
    if name in REFUSED:
        with pytest.raises(RefusedError, match=r"\.onnx: \w"):
            convert_and_check(CASES[name], scratch)
    else:
        convert_and_check(CASES[name], scratch)


def test_share_that_passes():
    assert CASES.keys() >= REFUSED
    assert len(CASES) >= 1678
    assert len(REFUSED) <= 0.15 * len(CASES)


def test_no_opset_beyond_the_tested_one_is_accepted(tmp_path):
    newest = onnx.defs.onnx_opset_version()
    for opset in newest, newest + 1:
        net = Net(opset)
        source = net.save(tmp_path, net.Relu(net.input(2)))
        if opset == newest:
            assert convert(source, tmp_path).ops()["RELU"] == 1
    with pytest.raises(RefusedError, match=f"opset {newest + 1} is not supported"):
        convert(source, tmp_path)
