"""A quick slice of the random graphs. `./dev random-graphs` runs more, and shrinks failures."""

import pytest

from conformance.random_graphs.generator import generate
from conformance.random_graphs.judge import judge
from conformance.random_graphs.on_devices import DEVICES, device_mode
from conformance.random_graphs.program import describe
from conformance.random_graphs.quantized import MODES
from conformance.random_graphs.stateful import check_stateful

SEEDS = {"onnx": 300, "tensorflow": 80, "hlo": 50, "stablehlo": 50}


def check(source_format, program, folder):
    verdict = judge(source_format, program, folder)
    limit = " ".join(program.flags[:2])
    # A graph may need what its target or runtime lacks.
    if verdict.outcome == "refused" and limit.startswith(("--target", "--runtime")):
        assert limit in verdict.message or "needs runtime" in verdict.message
    # JAX cannot export every graph with free sizes, and then there is nothing to convert.
    elif verdict.outcome == "unjudged" and source_format == "stablehlo":
        assert verdict.message.startswith("TypeError: cond branches"), verdict.message
    else:
        assert verdict.outcome == "passed", f"{verdict.message}\n{describe(program)}"


@pytest.mark.parametrize(
    ("source_format", "seed"), [(name, seed) for name in SEEDS for seed in range(SEEDS[name])]
)
def test_random_graph(source_format, seed, tmp_path):
    check(source_format, generate(source_format, seed), tmp_path)


@pytest.mark.parametrize(
    ("source_format", "seed"), [(name, seed) for name in SEEDS for seed in range(SEEDS[name] // 2)]
)
def test_random_graph_with_hard_values(source_format, seed, tmp_path):
    program = generate(source_format, seed, hard=True)
    verdict = judge(source_format, program, tmp_path)
    assert verdict.outcome != "failed", f"{verdict.message}\n{describe(program)}"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("seed", range(40))
def test_quantized_random_graph(seed, mode, tmp_path):
    check("onnx", generate("onnx", seed, mode), tmp_path)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", range(100))
def test_random_graph_on_a_device(seed, device, tmp_path):
    check("onnx", generate("onnx", seed, device_mode(device, seed), device), tmp_path)


@pytest.mark.parametrize("seed", range(40))
def test_random_program_on_variables(seed, tmp_path):
    check_stateful(seed, tmp_path)
