"""The examples of docs/bazel.md on a remote executor, with a prebuilt binary."""

import json
import re

import pytest

from conformance.distribution.artifacts import publish
from conformance.distribution.bazel_workspace import Workspace, documented
from conformance.distribution.remote_executor import remote_executor
from conformance.distribution.test_bazel_rules import (
    check_broken_budget,
    check_example,
    check_models_of_several_files,
    use_prebuilt,
)

pytestmark = pytest.mark.install


class LoggedWorkspace(Workspace):
    """Keeps, for each `bazel test`, where its conversions and checks ran."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.runs = []

    def bazel(self, command, *arguments, status=0):
        if command != "test":
            return super().bazel(command, *arguments, status=status)
        log = self.scratch / "spawns.json"
        output = super().bazel(
            command, f"--execution_log_json_file={log}", *arguments, status=status
        )
        spawns = json.loads("[" + re.sub(r"(?m)^}\s*{", "},{", log.read_text()) + "]")
        self.runs.append(sorted((spawn["mnemonic"], spawn["runner"]) for spawn in spawns))
        return output


@pytest.fixture(params=[4, 7])
def workspace(request, tmp_path_factory):
    workspace = LoggedWorkspace(tmp_path_factory.mktemp("consumer"), request.param)
    remote, commit = publish(tmp_path_factory.mktemp("remote"))
    workspace.append("WORKSPACE", documented("WORKSPACE", REMOTE=remote, COMMIT=commit))
    use_prebuilt(workspace, "WORKSPACE")
    workspace.append("WORKSPACE", documented("WORKSPACE, without a network"))
    if request.param == 7:
        workspace.append(".bazelrc", "common --noenable_bzlmod")
    request.addfinalizer(lambda: workspace.bazel("shutdown"))
    with remote_executor(tmp_path_factory.mktemp("executor")) as address:
        workspace.append(".bazelrc", documented(".bazelrc, for remote execution", ADDRESS=address))
        yield workspace


def test_remote_execution(workspace):
    """One test, since its steps share a Bazel server and a cache."""
    convert, check = ("TfliteConvert", "remote"), ("TestRunner", "remote")
    check_example(workspace)
    check_models_of_several_files(workspace)
    assert workspace.runs == [[check, convert], [check, convert, convert], [check]]

    models = ["classifier", "models/detector", "models/ranker_float"]
    paths = [workspace.root / "bazel-bin" / f"{model}.tflite" for model in models]
    built = [path.read_bytes() for path in paths]
    workspace.bazel("clean", "--expunge")
    workspace.bazel("test", "//:all", "//models:detector", "//models:ranker_float")
    assert [runner for _, runner in workspace.runs[-1]] == ["remote cache hit"] * 4
    assert [path.read_bytes() for path in paths] == built

    check_broken_budget(workspace)
    assert workspace.runs[-1] == [check]
