"""The example workspace and the examples of docs/bazel.md, with liteconv from a git URL."""

import hashlib
from xml.etree import ElementTree

import numpy as np
import pytest
import tensorflow as tf

from conformance.distribution.artifacts import package, publish
from conformance.distribution.bazel_workspace import Workspace, documented
from conformance.harness import Converted, convert
from conformance.onnx.cases import Net
from conformance.tensorflow.saved_models import random, save_functions

BUILD_FAILED, TESTS_FAILED = 1, 3

ROUTES = [
    "4-workspace-prebuilt",
    *(
        pytest.param(route, marks=pytest.mark.install)
        for route in (
            "7-workspace-prebuilt",
            "7-module-prebuilt",
            "4-workspace-source",
            "7-workspace-source",
            "7-module-source",
        )
    ),
]


def use_prebuilt(workspace, file):
    tarball, _ = package(workspace.scratch / "dist")
    archive = documented(
        "WORKSPACE, for a prebuilt binary",
        **{"liteconv-VERSION-linux-MACHINE": tarball.name.removesuffix(".tar.gz")},
        SHA256=hashlib.sha256(tarball.read_bytes()).hexdigest(),
        URL=tarball.as_uri(),
    )
    if file == "MODULE.bazel":
        archive = archive.replace("load(", "http_archive = use_repo_rule(")
    workspace.append(file, archive)
    workspace.append(".bazelrc", documented(".bazelrc") + f"common --distdir={tarball.parent}")
    workspace.break_program("pkg-config")


@pytest.fixture(scope="module", params=ROUTES)
def workspace(request, tmp_path_factory):
    version, style, tool = request.param.split("-")
    workspace = Workspace(tmp_path_factory.mktemp("consumer"), int(version))
    remote, commit = publish(tmp_path_factory.mktemp("remote"))
    file = "MODULE.bazel" if style == "module" else "WORKSPACE"
    workspace.append(file, documented(file, REMOTE=remote, COMMIT=commit))
    if tool == "prebuilt":
        use_prebuilt(workspace, file)
    else:
        # Optimising would take much longer, and pip's build covers it.
        workspace.append(".bazelrc", "build --host_copt=-O0")
    request.addfinalizer(lambda: workspace.bazel("shutdown"))
    if style == "module":
        workspace.stand_in_for_the_registry()
    else:
        workspace.append(file, documented("WORKSPACE, without a network"))
        if version == "7":
            workspace.append(".bazelrc", "common --noenable_bzlmod")
    return workspace


def failures(workspace, test):
    report = ElementTree.parse(workspace.root / "bazel-testlogs" / test / "test.xml")
    return [case.get("name") for case in report.iterfind(".//testcase[failure]")]


def assert_built_as_by_hand(workspace, target, source, *flags):
    built = workspace.root / "bazel-bin" / f"{target}.tflite"
    by_hand = convert(workspace.root / source, workspace.scratch, flags)
    assert built.read_bytes() == by_hand.path.read_bytes()
    return Converted(built)


def check_example(workspace):
    assert "1 test passes" in workspace.bazel("test", "//...")
    assert_built_as_by_hand(workspace, "classifier", "classifier.pbtxt", "--shape=features=1,3")
    assert not failures(workspace, "classifier_test")


def check_broken_budget(workspace):
    build = workspace.root / "BUILD.bazel"
    build.write_text(build.read_text().replace("TRANSPOSE=0", "SOFTMAX=0"))
    workspace.bazel("test", "//:classifier_test", status=TESTS_FAILED)
    (failure,) = failures(workspace, "classifier_test")
    assert "SOFTMAX" in failure


def check_models_of_several_files(workspace):
    workspace.append("models/BUILD.bazel", documented("BUILD.bazel"))
    folder = workspace.root / "models"

    weights, x = tf.Variable(random(3, 2)), random(1, 3)
    functions = {"serving_default": lambda x: {"y": x @ weights}}
    save_functions(folder / "ranker", functions, [1, 3], weights)
    answers = {"y": x @ weights.numpy()}
    np.savez(folder / "answers.npz", x=x, **answers)

    net = Net()
    y = net.conv(net.input(1, 3, 5, 5), 3, 4)
    external = {"save_as_external_data": True, "location": "detector.onnx.data"}
    net.save(folder, y, size_threshold=0, **external).rename(folder / "detector.onnx")
    np.savez(folder / "samples.npz", x0=random(8, 1, 5, 5, 3))

    workspace.bazel("test", "//models:all")
    ranker = assert_built_as_by_hand(workspace, "models/ranker_float", "models/ranker")
    ranker.check({"x": x}, answers)
    flags = ["--channels-last", "--quantize=int8", "--calibration", folder / "samples.npz"]
    assert_built_as_by_hand(workspace, "models/detector", "models/detector.onnx", *flags)

    np.savez(folder / "answers.npz", x=x, y=answers["y"] + 1)
    workspace.bazel("test", "//models:ranker_test", status=TESTS_FAILED)


def check_mistakes(workspace):
    workspace.append(
        "models/BUILD.bazel",
        'tflite_model(name = "undeclared", src = "detector.onnx")\n'
        'filegroup(name = "both", srcs = glob(["detector.*"]))\n'
        'tflite_model(name = "ambiguous", src = ":both")',
    )
    output = workspace.bazel("build", "//models:ambiguous", status=BUILD_FAILED)
    assert "list the others in `data`" in output
    # Where the kernel allows no namespaces, this sandbox still hides undeclared files.
    sandbox = "--strategy=TfliteConvert=sandboxed"
    output = workspace.bazel("build", sandbox, "//models:undeclared", status=BUILD_FAILED)
    assert "detector.onnx.data" in output


def test_consumer(workspace):
    """One test, since its steps share a Bazel server and edit the workspace."""
    check_example(workspace)
    check_broken_budget(workspace)
    check_models_of_several_files(workspace)
    check_mistakes(workspace)
