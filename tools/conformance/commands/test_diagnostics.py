"""Diagnostics' codes, and --explain."""

import json
import re

import numpy as np
import pytest

from conformance.harness import ROOT, convert, liteconv
from conformance.onnx.cases import Net

TRANSPOSES = """graph g {
  input x: f32[2,3,4]
  %0 = transpose(x, perm=[1,0,2]) @first
  %1 = transpose(%0, perm=[0,2,1]) @second
  output y = %1
}"""


def graph(body, x="f32[2]"):
    return f"graph g {{\n input x: {x}\n %0 = {body}\n output y = %0\n}}".encode()


TANH = graph("tanh(x)")
FAILURES = {
    "unknown-format": (b"hello", []),
    "cannot-convert": (graph("recode(x)"), []),
    "damaged-file": (TANH[:-8], []),
    "option-mismatch": (TANH, ["--signature", "other"]),
    "needs-fixed-size": (graph("reverse(x, axes=[0])", "f32[N,0]"), []),
    "no-kernel": (graph("concat(x, x, axis=0)", "string[2]"), []),
    "platform-limit": (graph("tanh(x)", "f32[N]"), ["--target", "micro"]),
    "over-limit": (graph("tanh(x)", f"f32[{','.join('1' * 33)}]"), []),
    "over-budget": (TANH, ["--max-op", "TANH=0"]),
    "unreadable-file": (TANH, ["--expect", "absent.npz"]),
    "bad-samples": (TANH, ["--expect", "misnamed.npz"]),
    "values-differ": (TANH, ["--expect", "wrong.npz"]),
    "interface-changed": (graph("tanh(x)", "f32[3]"), ["--baseline", "model.tflite"]),
    "tool-failed": (TANH, ["--litert-library", "absent.so"]),
}


def failed_codes(folder, model, *flags):
    assert liteconv("check", model, *flags, "--json", folder / "report.json").returncode == 1
    (report,) = json.loads((folder / "report.json").read_text())["models"]
    assert all(("code" in check) != check["passed"] for check in report["checks"])
    return [check["code"] for check in report["checks"] if not check["passed"]]


@pytest.mark.parametrize("code", FAILURES)
def test_a_failed_check_has_its_code(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ones = np.ones(2, np.float32)
    np.savez("wrong.npz", x=ones, y=ones)
    np.savez("misnamed.npz", a=ones, b=ones)
    (tmp_path / "baseline").write_bytes(TANH)
    convert(tmp_path / "baseline", tmp_path)
    content, flags = FAILURES[code]
    (tmp_path / "source").write_bytes(content)
    assert failed_codes(tmp_path, "source", *flags) == [code]


def test_an_op_and_a_use_of_one_have_different_codes(tmp_path):
    net = Net()
    model = net.save(tmp_path, net.TfIdfVectorizer(net.input(2, 3)))
    assert failed_codes(tmp_path, model) == ["unsupported-op"]
    net = Net()
    model = net.save(tmp_path, net.Det(net.input(65, 65)))
    assert failed_codes(tmp_path, model) == ["unsupported-node"]


def test_the_manual_lists_every_code():
    codes = re.findall(r'return \{"([a-z0-9-]+)"', (ROOT / "ir/base/diagnostic.cc").read_text())
    page = (ROOT / "docs/diagnostics.md").read_text()
    listed = re.findall(r"`([^`]+)`", " ".join(re.findall(r"^\|[^|]*", page, re.MULTILINE)))
    assert set(FAILURES) < set(codes)
    assert sorted(listed) == sorted(codes)


def test_only_the_command_line_names_flags():
    flags = set(re.findall(r'"(--[a-z][a-z-]+)"', (ROOT / "tools/cli/main.cc").read_text()))
    assert "--shape" in flags
    pattern = re.compile("(" + "|".join(flags) + r")\b(?!\.)")
    sources = [
        path
        for folder in ("ir", "passes", "converter")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".cc", ".h")
    ]
    lines = [(path.name, line) for path in sources for line in path.read_text().splitlines()]
    # A decrement looks like a flag, so only strings and comments count.
    assert not [
        (name, line)
        for name, line in lines
        if pattern.search(" ".join(re.findall(r'"[^"]*"|//.*', line)))
    ]


def explain(folder, *flags, command="convert"):
    (folder / "g.txt").write_text(TRANSPOSES)
    output = ["-o", folder / "g.tflite"] * (command == "convert")
    result = liteconv(command, folder / "g.txt", *output, *flags)
    assert result.returncode == 0, result.stderr
    return result.stderr.splitlines()


@pytest.mark.parametrize("command", ["convert", "check", "inspect", "opt"])
def test_explain_shows_each_try_once(command, tmp_path):
    passes = ["--passes", "simplify,raise"] * (command == "opt")
    lines = explain(tmp_path, "--explain", "merge-transposes", *passes, command=command)
    assert lines[0].startswith('merge-transposes declined in simplify at node "first", transpose(')
    assert lines[0].endswith(": the operand is not a transpose")
    assert [line for line in lines if "fired" in line] == [
        'merge-transposes fired in simplify at node "second", transpose(f32[3,2,4])'
    ]
    assert len(lines) == len(set(lines)) == 3


def test_explain_says_why_a_rule_was_not_tried(tmp_path):
    disabled, unused = explain(tmp_path, "--disable", "widen", "--explain", "widen,expand-erf")
    assert disabled == "widen was not tried: it is named by --disable"
    assert unused.startswith("expand-erf was not tried")


def test_explain_changes_no_byte(tmp_path):
    explain(tmp_path)
    plain = (tmp_path / "g.tflite").read_bytes()
    assert explain(tmp_path, "--explain", "choose-layouts,widen")
    assert (tmp_path / "g.tflite").read_bytes() == plain


def test_explain_suggests_a_rule():
    result = liteconv("opt", "any", "--explain", "merge-transpose")
    assert result.returncode == 2
    assert 'did you mean "merge-transposes"' in result.stderr
