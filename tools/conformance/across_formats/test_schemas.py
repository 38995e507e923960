"""Holds our schemas against upstream's, as the installed Python packages have them."""

import importlib
import inspect
import re
import subprocess

import pytest
from ai_edge_litert import schema_py_generated
from google.protobuf import descriptor_pb2, descriptor_pool

from conformance.harness import ROOT

SCHEMAS = ROOT / "schema"

# Our file -> the upstream modules that, with their imports, define its messages.
UPSTREAM_PROTOS = {
    "hlo.proto": ["tensorflow.compiler.xla.service.hlo_pb2"],
    "onnx.proto": ["onnx.onnx_ml_pb2"],
    "tensorflow.proto": [
        "tensorflow.compiler.xla.xla_data_pb2",
        "tensorflow.core.protobuf.saved_model_pb2",
        "tensorflow.core.protobuf.tensor_bundle_pb2",
        "tensorflow.core.protobuf.trackable_object_graph_pb2",
    ],
}


def compile_proto(name, folder):
    output = folder / "descriptors"
    subprocess.run(["protoc", f"-I{SCHEMAS}", f"-o{output}", name], check=True)
    (file,) = descriptor_pb2.FileDescriptorSet.FromString(output.read_bytes()).file
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return pool.FindFileByName(name)


def top_level_types(file):
    return {**file.message_types_by_name, **file.enum_types_by_name}


def upstream_types(modules):
    files = [importlib.import_module(module).DESCRIPTOR for module in modules]
    for file in files:
        files.extend(each for each in file.dependencies if each not in files)
    return {name: found for file in files[::-1] for name, found in top_level_types(file).items()}


def assert_same_proto(ours, theirs, seen):
    """Follows fields, so that the type of each is compared whatever it is called."""
    if (ours.full_name, theirs.full_name) in seen:
        return
    seen.add((ours.full_name, theirs.full_name))
    for value in getattr(ours, "values", ()):
        assert value.number == theirs.values_by_name[value.name].number, value.name
    for field in getattr(ours, "fields", ()):
        other = theirs.fields_by_name[field.name]
        for aspect in ("number", "type", "is_repeated", "default_value"):
            assert getattr(field, aspect) == getattr(other, aspect), (field.full_name, aspect)
        for aspect in ("message_type", "enum_type"):
            if getattr(field, aspect):
                assert_same_proto(getattr(field, aspect), getattr(other, aspect), seen)


# No package has the bundle's schema. language/test_chat.py has the runtime read each field.
@pytest.mark.parametrize(
    "name", sorted({path.name for path in SCHEMAS.glob("*.proto")} - {"litertlm.proto"})
)
def test_proto(name, tmp_path):
    ours = top_level_types(compile_proto(name, tmp_path))
    theirs = upstream_types(UPSTREAM_PROTOS[name])
    seen = set()
    for shared in ours.keys() & theirs.keys():
        assert_same_proto(ours[shared], theirs[shared], seen)
    assert {each.full_name for each in ours.values()} <= {name for name, _ in seen}


def flatbuffer_facts(source):
    """Enum and union values, and each field's slot, default and type, from flatc's Python."""
    facts = {}
    for name, body in re.findall(
        r"^class (\w+)\(object\):\n(.*?)(?=^\S)", source + "$", re.M | re.S
    ):
        for member, value in re.findall(r"^    (\w+) = (-?\d+)$", body, re.M):
            facts[name, member] = int(value)
        for field, code in re.findall(r"def (\w+)\(self(?:, j)?\):\n(.*?)(?=def |\Z)", body, re.S):
            if slot := re.search(r"_tab\.Offset\((\d+)\)", code):
                facts[name, field] = {
                    "slot": (int(slot[1]) - 4) // 2,
                    "type": re.findall(
                        r"(\w+)Flags|_tab\.(String|Vector|Union)\(|obj = (\w+)", code
                    ),
                    "default": re.findall(r"return (\S+)", code)[-1],
                }
    return facts


def test_tflite(tmp_path):
    subprocess.run(["flatc", "--python", "-o", tmp_path, SCHEMAS / "tflite.fbs"], check=True)
    ours = flatbuffer_facts("\n".join(path.read_text() for path in tmp_path.rglob("*.py")))
    theirs = flatbuffer_facts(inspect.getsource(schema_py_generated))
    assert ours["SignatureDef", "SubgraphIndex"]["slot"] == 4
    assert ours["BuiltinOperator", "CONV_2D"] == 3
    assert {
        key: (fact, theirs.get(key)) for key, fact in ours.items() if fact != theirs.get(key)
    } == {}
