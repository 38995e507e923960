"""A quick slice of the random graphs. `./dev random-graphs` runs more, and shrinks failures."""

import pytest
from random_graphs.generator import generate
from random_graphs.judge import judge
from random_graphs.program import describe

SEEDS = {"onnx": 300, "tensorflow": 80, "hlo": 50}


@pytest.mark.parametrize(
    ("source_format", "seed"), [(name, seed) for name in SEEDS for seed in range(SEEDS[name])]
)
def test_random_graph(source_format, seed, tmp_path):
    program = generate(source_format, seed)
    verdict = judge(source_format, program, tmp_path)
    # A graph may need what its target or runtime lacks.
    if verdict.outcome == "refused" and program.flags:
        assert " ".join(program.flags) in verdict.message or "needs runtime" in verdict.message
    else:
        assert verdict.outcome == "passed", f"{verdict.message}\n{describe(program)}"
