"""The wheels and the npm package, installed from their files outside the checkout."""

import re
import shutil
import struct
import sys
import tarfile

import pytest

from conformance.distribution.artifacts import run
from conformance.harness import BINARY, ROOT, convert
from conformance.platforms.systems import WINDOWS_PYTHON, WINE, launcher, packaged

pytestmark = pytest.mark.platforms
SAMPLE = ROOT / "tools/web/sample"


def install_wheel(tag, folder):
    wheel = packaged(f"*{tag}*.whl")
    flags = ["--no-index", "--no-deps", "--platform", tag, "--target", folder]
    run(sys.executable, "-m", "pip", "install", *flags, wheel)
    return folder / "bin/liteconv"


def test_the_arm64_wheel(tmp_path):
    program = launcher("linux-arm64", install_wheel("manylinux_2_17_aarch64", tmp_path / "site"))
    run(program, "convert", SAMPLE / "shapes.onnx", "-o", "m.tflite", cwd=tmp_path)
    assert (tmp_path / "m.tflite").read_bytes() == convert(
        SAMPLE / "shapes.onnx", tmp_path
    ).path.read_bytes()


def test_the_macos_wheel_holds_a_signed_program_for_arm64(tmp_path):
    program = install_wheel("macosx_13_0_arm64", tmp_path).read_bytes()
    magic, processor, _, kind, count = struct.unpack_from("<5I", program)
    assert (magic, processor, kind) == (0xFEEDFACF, 0x0100000C, 2)
    commands, at = [], 32
    for _ in range(count):
        command, size = struct.unpack_from("<2I", program, at)
        commands.append(command)
        at += size
    # macOS on arm64 starts no program without LC_CODE_SIGNATURE.
    assert 0x1D in commands


@pytest.mark.usefixtures("programs")
def test_the_windows_wheel_with_its_python_package(tmp_path):
    run(*WINE, WINDOWS_PYTHON / "python.exe", "-m", "venv", "my env", cwd=tmp_path)
    python = [*WINE, tmp_path / "my env/Scripts/python.exe"]
    run(*python, "-m", "pip", "install", "--no-index", packaged("*win_amd64.whl"))
    assert "liteconv" in run(*WINE, tmp_path / "my env/Scripts/liteconv.exe", "--version")
    shutil.copy(SAMPLE / "shapes.onnx", tmp_path / "模型 1.onnx")
    (tmp_path / "use.py").write_text(
        "import liteconv\n"
        "liteconv.convert('模型 1.onnx', output='结果.tflite')\n"
        "try: liteconv.convert('模型 1.onnx', output='结果.tflite', outputs=['absent'])\n"
        "except liteconv.Error as error: print(ascii(error))\n"
    )
    assert "absent" in run(*python, "use.py", cwd=tmp_path)
    assert (tmp_path / "结果.tflite").read_bytes() == convert(
        SAMPLE / "shapes.onnx", tmp_path
    ).path.read_bytes()


@pytest.fixture
def project(programs, tmp_path):
    shutil.copytree(programs["wasm"].parents[1], tmp_path / "node_modules", symlinks=True)
    shutil.copy(SAMPLE / "shapes.onnx", tmp_path / "model.onnx")
    shutil.copy(SAMPLE / "shapes.npy", tmp_path / "samples.npy")
    return tmp_path


def run_typescript(source, project):
    (project / "use.mts").write_text(source)
    modules = ROOT / "tools/node_modules"
    flags = [
        "--strict",
        "--module",
        "nodenext",
        "--typeRoots",
        modules / "@types",
        "--types",
        "node",
    ]
    run(modules / ".bin/tsc", *flags, "--skipLibCheck", "use.mts", cwd=project)
    return run("node", "use.mjs", cwd=project)


def test_the_documented_typescript(project):
    (example,) = re.findall(r"```ts\n(.*?)```", (ROOT / "docs/node.md").read_text(), re.DOTALL)
    assert "held-out samples" in run_typescript(example, project)
    flags = ["--quantize=int8", "--calibration", project / "samples.npy"]
    written = (project / "model.tflite").stat().st_size
    assert written == convert(project / "model.onnx", project, flags).path.stat().st_size


def test_mistakes_in_javascript(project):
    (project / "use.mjs").write_text("""
        import { convert } from "liteconv";
        const calls = [[], [new ArrayBuffer(8)], ["model.onnx", null]];
        const wrong = { maxError: 2, inputs: "x", shapes: { x: "1" }, flags: "-h", format: "onnx" };
        for (const key in wrong) calls.push(["model.onnx", { [key]: wrong[key] }]);
        const onProgress = () => { throw Object.assign(new Error("stop"), { code: "mine" }); };
        calls.push(["model.onnx", { onProgress }]);
        for (const each of calls) {
          await convert(...each).catch((error) => console.log(error.code, error.message));
        }
    """)
    *refusals, thrown = run("node", "use.mjs", cwd=project).splitlines()
    subjects = ["the model", "the model", "the options"]
    subjects += ['"maxError"', '"inputs"', '"shapes"', '"flags"', '"format"']
    for refusal, subject in zip(refusals, subjects, strict=True):
        assert refusal.startswith(f"invalid-option {subject} ha")
    assert thrown == "mine stop"


def test_calls_take_over_memory_whatever_it_holds(project):
    (project / "use.mjs").write_text("""
        import { writeFileSync } from "node:fs";
        import { convert } from "liteconv";
        const made = [];
        WebAssembly.Memory = class extends WebAssembly.Memory {
          constructor(limits) { super(limits); made.push(this); }
        };
        const first = await convert("model.onnx");
        await convert("model.onnx", { outputs: ["absent"] }).catch(() => {});
        new Uint8Array(made[0].buffer).fill(0xa5);
        const second = await convert("model.onnx");
        console.log(made.length);
        const together = await Promise.all([convert("model.onnx"), convert("model.onnx")]);
        [first, second, ...together].forEach(({ bytes }, i) => writeFileSync(`${i}.out`, bytes));
    """)
    assert run("node", "use.mjs", cwd=project).split() == ["1"]
    expected = convert(project / "model.onnx", project).path.read_bytes()
    assert [(project / f"{i}.out").read_bytes() for i in range(4)] == [expected] * 4


def test_buffers_and_refusals_in_typescript(project):
    source = """
        import { readFileSync, writeFileSync } from "node:fs";
        import { convert, inspect, Refusal } from "liteconv";
        const model = readFileSync("model.onnx");
        writeFileSync("a.tflite", (await convert(model)).bytes);
        const folder = { "in/m.onnx": model, "notes.txt": model };
        writeFileSync("b.tflite", (await convert(folder)).bytes);
        console.log(JSON.stringify((await inspect(model)).file?.signatures[0]?.inputs[0]?.shape));
        for (const options of [{ outputs: ["absent"] }, { flags: ["--absent"] }, { quantise: 1 }]) {
          await convert(model, options as object).catch((error: unknown) => {
            console.log(error instanceof Refusal && error.code);
          });
        }
    """
    printed = run_typescript(source, project).split()
    assert printed == ["[1,1,16,16]", "option-mismatch", "invalid-option", "invalid-option"]
    expected = convert(project / "model.onnx", project).path.read_bytes()
    assert (project / "a.tflite").read_bytes() == (project / "b.tflite").read_bytes() == expected


def test_the_npm_package_has_the_notices_of_what_is_linked_in():
    with tarfile.open(packaged("*.tgz")) as archive:
        names = archive.getnames()
    assert {"package/LICENSE", "package/third_party/musl", "package/third_party/libexif-dev"} <= {
        *names
    }


def test_the_workflows_trial(programs, tmp_path):
    trial = [sys.executable, ROOT / "tools/package/try_program.py"]
    run(*trial, BINARY, "--write", tmp_path / "expected.json")
    for program in programs.values():
        assert "0 failed" in run(*trial, program, "--compare", tmp_path / "expected.json")
