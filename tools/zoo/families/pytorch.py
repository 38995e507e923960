"""PyTorch models as ONNX, from both exporters, beside onnx2tf. ONNX Runtime gives the answers."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from conformance.harness import Arrays, relative_error
from zoo.entry import Entry, Exported, Peer, Source, fixed_shapes, size_flags
from zoo.environments import ONNX2TF, TORCH

EXPORT_SCRIPT = Path(__file__).parents[1] / "torch_export.py"


def prepare_onnx2tf(source: Exported, folder: Path, output: Path) -> list[object]:
    """The command to run in `folder`. It keeps the inputs' layout, as liteconv does."""
    # It overwrites the model that it is given.
    for file in source.folder.glob(source.model.name + "*"):
        shutil.copy(file, folder)
    flags = ["-n"]
    if images := [name for name, x in source.inputs.items() if x.ndim > 2]:
        flags += ["-k", *images]
    if others := [name for name, x in source.inputs.items() if x.ndim <= 2]:
        flags += ["-kat", *others]
    if has_free_sizes(source.model):
        flags += ["-ois", *size_flags(source, ":")]
    python = ONNX2TF.python()
    # Without onnxsim on the PATH it only warns, and leaves shapes to be computed at run time.
    path = f"PATH={python.parent}{os.pathsep}{os.environ['PATH']}"
    return ["env", path, python, "-m", "onnx2tf", "-i", source.model.name, "-o", output, *flags]


def has_free_sizes(model: Path) -> bool:
    import onnx

    inputs = onnx.load(model, load_external_data=False).graph.input
    return any(dim.dim_param for each in inputs for dim in each.type.tensor_type.shape.dim)


def with_signature(file: Path, source: Exported) -> bytes:
    """For some models onnx2tf writes none."""
    model = flatbuffer_utils.read_model(str(file))
    if model.signatureDefs:
        return file.read_bytes()
    graph = model.subgraphs[0]
    inputs, outputs = (
        [schema.TensorMapT(*pair) for pair in zip(names, tensors, strict=True)]
        for names, tensors in [(source.inputs, graph.inputs), (source.expected, graph.outputs)]
    )
    model.signatureDefs = [schema.SignatureDefT(inputs, outputs, "serving_default")]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def convert_with_onnx2tf(source: Exported) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        output = Path(name) / "out"
        command = prepare_onnx2tf(source, Path(name), output)
        subprocess.run(list(map(str, command)), cwd=name, capture_output=True, check=True)
        return with_signature(output / f"{source.model.stem}_float32.tflite", source)


PEER = Peer("onnx2tf", convert_with_onnx2tf, variant="-2.6.9")


def answers(model: Path, inputs: Arrays) -> Arrays:
    from conformance.onnx.cases import run_onnx_runtime

    expected = run_onnx_runtime(model, inputs)
    mirrored = run_onnx_runtime(model, {name: x[..., ::-1].copy() for name, x in inputs.items()})
    for name, value in expected.items():
        assert relative_error(mirrored[name], value) > 0.01, f"{name} ignores the input"
    return expected


def exported(name: str, library: str, architecture: str, exporter: str = "dynamo") -> Source:
    """`library` and `architecture` are arguments of the export script."""

    def export(path: Path) -> tuple[Arrays, Arrays]:
        sample = path.with_name("sample.npz")
        TORCH.run(EXPORT_SCRIPT, library, architecture, exporter, path, sample)
        inputs = dict(np.load(sample))
        return inputs, answers(path, inputs)

    return Source(name, "model.onnx", export)


def both_exporters(
    name: str, library: str, architecture: str, transposes: int | None, peer: Peer | None = PEER
) -> list[Entry]:
    budget = {} if transposes is None else {"transposes": transposes}
    script = f"{name}-torchscript"
    return [
        Entry(name, exported(name, library, architecture), peer, budget=budget),
        Entry(script, exported(script, library, architecture, "torchscript"), budget=budget),
    ]


def tokens(batch: int, length: int) -> Arrays:
    """Texts that end in padding."""
    used = length * 100 // 128 + 1 - np.arange(batch)[:, None]
    return {
        "input_ids": np.random.default_rng(0).integers(1000, 30000, (batch, length)),
        "attention_mask": (np.arange(length) < used).astype(np.int64),
        "token_type_ids": np.zeros((batch, length), np.int64),
    }


def pixels(height: int, width: int) -> Arrays:
    image = np.random.default_rng(0).normal(size=(1, 3, height, width)).astype(np.float32)
    return {"image": image}


def with_free_sizes(
    source: Source, make_inputs: Callable[[int, int], Arrays], *sizes: tuple[int, int]
) -> Entry:
    """Converted once, and matched at the export's own size and at `sizes`."""

    def cases(export: Exported) -> Iterator[tuple[Arrays, Arrays]]:
        from conformance.onnx.cases import run_onnx_runtime

        for size in sizes:
            inputs = dict(zip(export.inputs, make_inputs(*size).values(), strict=False))
            yield inputs, run_onnx_runtime(export.model, inputs)

    return Entry(f"{source.name}-free", source, other_sizes=cases)


def download_minilm(path: Path) -> tuple[Arrays, Arrays]:
    download = (
        "from huggingface_hub import hf_hub_download;"
        "print(hf_hub_download('Xenova/all-MiniLM-L6-v2', 'onnx/model.onnx'))"
    )
    shutil.copy(TORCH.run("-c", download).strip(), path)
    inputs = tokens(1, 128)
    return inputs, answers(path, inputs)


PRETRAINED_RESNET18 = exported("resnet18.a1_in1k", "pretrained", "timm/resnet18.a1_in1k")
MINILM = Source("all-MiniLM-L6-v2", "model.onnx", download_minilm)
DISTILGPT2 = exported("distilgpt2", "language_model", "distilbert/distilgpt2")
LLAMA = exported("llama_4_layers", "decoder", "llama")
QWEN = exported("qwen3_4_layers", "decoder", "qwen3")
WHISPER = exported("whisper-tiny-encoder", "whisper", "openai/whisper-tiny")
DETR = exported("detr-resnet-50", "detr", "facebook/detr-resnet-50")
LRASPP = exported("lraspp", "fully_convolutional", "lraspp_mobilenet_v3_large", "torchscript")
FASTER_RCNN = exported(
    "faster_rcnn", "whole_detector", "fasterrcnn_mobilenet_v3_large_320_fpn", "torchscript"
)

ENTRIES = [
    *both_exporters("resnet18", "torchvision", "resnet18", 1),
    *both_exporters("mobilenet_v3", "torchvision", "mobilenet_v3_small", 1),
    *both_exporters("efficientnet_b0", "torchvision", "efficientnet_b0", 1),
    *both_exporters("shufflenet_v2", "torchvision", "shufflenet_v2_x1_0", 1),
    *both_exporters("convnext_tiny", "timm", "convnext_tiny", 1),
    *both_exporters("vit_tiny", "timm", "vit_tiny_patch16_224", 37),
    *both_exporters("bert_4_layers", "bert", "4", 16),
    Entry(PRETRAINED_RESNET18.name, PRETRAINED_RESNET18, PEER, budget={"transposes": 1}),
    Entry(MINILM.name, MINILM, PEER, flags=fixed_shapes),
    Entry(WHISPER.name, WHISPER, PEER),
    Entry(LLAMA.name, LLAMA, PEER, flags=fixed_shapes),
    *both_exporters("swin_t", "torchvision", "swin_t", 37),
    # onnx2tf changes the layout of these models' outputs, or takes very long.
    *both_exporters("deeplab_v3", "segmentation", "deeplabv3_mobilenet_v3_large", 2, None),
    *both_exporters("ssdlite", "detection", "ssdlite320_mobilenet_v3_large", 1, None),
    *both_exporters("yolov10n", "yolo", "yolov10n", None, None),
    Entry(DISTILGPT2.name, DISTILGPT2, flags=fixed_shapes),
    Entry(QWEN.name, QWEN, flags=fixed_shapes),
    Entry(DETR.name, DETR, flags=fixed_shapes),
    with_free_sizes(MINILM, tokens, (3, 17), (2, 1)),
    with_free_sizes(DISTILGPT2, tokens, (1, 1), (3, 19)),
    with_free_sizes(LLAMA, tokens, (1, 1), (3, 19)),
    with_free_sizes(DETR, pixels, (225, 193), (97, 350)),
    with_free_sizes(LRASPP, pixels, (225, 193), (97, 350)),
    with_free_sizes(FASTER_RCNN, pixels, (225, 193), (97, 350)),
]
