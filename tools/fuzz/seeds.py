"""usage: seeds.py MODELS CORPORA

Fills a folder for each reader under CORPORA, from the small files that the conformance tests left
under MODELS, the rewrite cases, and arrays and checkpoints made here.
"""

import hashlib
import io
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf.message import DecodeError

TESTDATA = Path(__file__).resolve().parents[2] / "testdata"
MOST_BYTES = 32 << 10
READERS = {
    ".pb": "tensorflow",
    ".onnx": "onnx",
    ".hlo": "hlo",
    ".mlirbc": "stablehlo",
    ".jax": "stablehlo",
    ".tflite": "tflite",
    ".jpg": "image",
    ".png": "image",
}
# The tags of fields 1000 and 1001, in which the fuzzer looks for a SavedModel's checkpoint.
CHECKPOINT = {b"\xc2\x3e": "variables.index", b"\xca\x3e": "variables.data-00000-of-00001"}
# In the order in which the fuzzer numbers them.
FOLDER_FILES = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
    "generation_config.json",
    "model.safetensors.index.json",
    "chat_template.jinja",
    "text.txt",
]
DTYPES = ["bool", "i1", "u2", "i4", "i8", "u8", "f2", "f4", "f8"]

Seeds = Iterator[tuple[str, bytes]]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def with_checkpoint(graph: Path) -> bytes:
    content = graph.read_bytes()
    for tag, name in CHECKPOINT.items():
        if (path := graph.parent / "variables" / name).exists():
            content += tag + varint(path.stat().st_size) + path.read_bytes()
    return content


def models(folder: Path) -> Seeds:
    for number, path in enumerate(sorted(folder.rglob("*"))):
        if path.suffix not in READERS or not path.is_file() or path.stat().st_size > MOST_BYTES:
            continue
        yield READERS[path.suffix], with_checkpoint(path)
        # Text is slow to parse, so only some graphs come in that form too.
        if path.suffix == ".pb" and number % 8 == 0 and path.read_bytes().startswith(b"\n"):
            yield from as_text(path.read_bytes())


def folders(root: Path) -> Seeds:
    for config in sorted(root.rglob("config.json")):
        paths = [config.with_name(name) for name in FOLDER_FILES]
        files = [b"%d" % i + path.read_bytes() for i, path in enumerate(paths) if path.is_file()]
        yield "folder", b"\n--file ".join(files)


def bundles(root: Path) -> Seeds:
    """Without the padding between their sections, for which the fuzzer's inputs are too short."""
    page = 1 << 14
    for path in sorted(root.rglob("*.litertlm")):
        if path.stat().st_size > 8 * page:
            continue
        content = path.read_bytes()
        header, *sections = (content[i : i + page] for i in range(0, 3 * page, page))
        packed, fields = bytearray(header[:1024]), np.frombuffer(header[:1024], "<u8").copy()
        for number, section in enumerate([*sections, content[3 * page :]], 1):
            ours = (fields >= number * page) & (fields <= number * page + len(section))
            ours &= (fields < (number + 1) * page) | (number == 3)
            fields[ours] -= np.uint64(number * page - len(packed))
            packed += section.rstrip(b"\0") + bytes(256)
            packed += bytes(-len(packed) % 16)
        yield "bundle", fields.tobytes() + packed[1024:]


def as_text(graph: bytes) -> Seeds:
    message = tf.compat.v1.GraphDef()
    try:
        message.ParseFromString(graph)
    except DecodeError:  # Some tests damage their files.
        return
    yield "tensorflow", str(message).encode()


def text_forms() -> Seeds:
    for path in sorted(TESTDATA.glob("rewrites/**/*.txt")):
        for case in path.read_bytes().split(b"// passes: ")[1:]:
            lines = case.splitlines(keepends=True)[1:]
            yield "text", b"".join(line for line in lines if not line.startswith(b"//"))


def checkpoints() -> Seeds:
    for dtype in DTYPES:
        tensors = [np.zeros(shape, dtype) for shape in [(), (2, 3), (4, 0, 1)]]
        with tempfile.TemporaryDirectory() as folder:
            tf.raw_ops.SaveV2(
                prefix=f"{folder}/v",
                tensor_names=["a", "b", "c"],
                shape_and_slices=[""] * 3,
                tensors=[tf.constant(tensor) for tensor in tensors],
            )
            yield "checkpoint", Path(folder, "v.index").read_bytes()


def saved(save: Any, *arrays: Any, **named: Any) -> tuple[str, bytes]:
    file = io.BytesIO()
    save(file, *arrays, **named)
    return "numpy", file.getvalue()


def arrays() -> Seeds:
    for dtype in [*DTYPES, ">f4", "U2"]:
        x = np.arange(12).reshape(2, 2, 3).astype(dtype)
        yield saved(np.save, x[0])
        yield saved(np.save, np.asfortranarray(x))
        yield saved(np.savez, x=x)
        yield saved(np.savez_compressed, x=x[0], y=x)


def main() -> None:
    folder, corpora = map(Path, sys.argv[1:])
    found = [*models(folder), *folders(folder), *bundles(folder)]
    for reader, content in [*found, *text_forms(), *checkpoints(), *arrays()]:
        if len(content) <= MOST_BYTES:
            (corpora / reader).mkdir(parents=True, exist_ok=True)
            (corpora / reader / hashlib.sha1(content).hexdigest()).write_bytes(content)


if __name__ == "__main__":
    main()
