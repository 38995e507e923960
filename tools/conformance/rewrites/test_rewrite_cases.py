"""Every case of testdata/rewrites, converted and run on LiteRT and on its target.

The unit tests hold a rule against our own evaluator. This holds what it leaves against the runtime.
"""

import re

import numpy as np
import pytest

from conformance.harness import OP_TOLERANCE, ROOT, assert_matches, convert, liteconv
from conformance.runtimes.devices import run_on

DTYPES = {"f": "float", "i": "int", "u": "uint"}


def cases():
    for path in sorted((ROOT / "testdata" / "rewrites").rglob("*.txt")):
        for text in path.read_text().split("// passes: ")[1:]:
            # NumPy files carry no strings; across_formats/test_element_types.py has those.
            if "string[" in text:
                continue
            name = re.search(r"^graph (\w+)", text, re.M)[1]
            yield pytest.param("// " + text, id=f"{path.stem}-{name}")


def random_inputs(text):
    random = np.random.default_rng(0)
    sizes = {}
    inputs = {}
    for name, dtype, shape in re.findall(r"^  input (\w+): (\w+)\[(.*)\]", text, re.M):
        dims = [
            int(dim) if dim.isdigit() else sizes.setdefault(dim, 5 + len(sizes))
            for dim in filter(None, shape.split(","))
        ]
        values = random.uniform(-2, 2, dims) if dtype[0] == "f" else random.integers(0, 2, dims)
        inputs[name] = np.asarray(values, DTYPES[dtype[0]] + dtype[1:] if dtype != "bool" else bool)
    return inputs


@pytest.mark.parametrize("text", cases())
def test_case(text, tmp_path):
    source = tmp_path / "case.txt"
    source.write_text(text)
    flags = [f"--{k}={v}" for k, v in re.findall(r"^// (target|runtime): (.*)", text, re.M)]
    inputs = random_inputs(text)
    np.savez(tmp_path / "in.npz", **inputs)
    run = liteconv("run", source, "--samples", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    assert run.returncode == 0, run.stderr
    expected = dict(np.load(tmp_path / "out.npz"))
    # That also holds the file against the case on hard values and at other sizes.
    model = convert(source, tmp_path, [*flags, "--verify"])
    model.check(inputs, expected)
    for target in re.findall(r"^// target: (.*)", text, re.M):
        actual = run_on(target, model.path, list(inputs.values()))
        for ours, (name, wanted) in zip(actual, expected.items(), strict=True):
            assert_matches(ours, wanted, OP_TOLERANCE, f"{name} on {target}")
