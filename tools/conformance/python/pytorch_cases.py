"""usage: pytorch_cases.py CASE

Runs in PyTorch's environment, with the wheel on its path. A case leaves model.tflite where it runs,
and inputs.npz and outputs.npz for other sizes than it was exported with. It prints the summary.
"""

import io
import subprocess
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

import liteconv

Case = tuple[liteconv.Result | None, dict[str, Any], dict[str, Any]]
OUTPUT = Path("model.tflite")


def module(forward: Callable[..., Any], *parts: Any) -> Any:
    made = type("Made", (torch.nn.Module,), {"forward": forward})()
    made.parts = torch.nn.Sequential(*parts)
    return made


def resnet() -> Case:
    import timm

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).train()
    model.bn1.eval()
    x = torch.randn(1, 3, 224, 224)
    result = liteconv.convert(model, (x,), OUTPUT)
    assert model.training
    assert not model.bn1.training
    return result, {"x": x}, {"output_0": model.eval()(x)}


def encoder() -> Case:
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    model, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    sample = tokenizer("A short text.", return_tensors="pt")
    result = liteconv.convert(model, sample, OUTPUT, free_sizes={0: "batch", 1: "length"})
    texts = ["The ferry leaves at noon, if the fog has lifted by then.", "No.", "It may."]
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    parameters = ["input_ids", "attention_mask", "token_type_ids"]
    return result, {name: inputs[name] for name in parameters}, dict(model(**inputs))


def faulty_exporter() -> Case:
    model = module(lambda _, x: x * (3 if torch.compiler.is_exporting() else 2))
    x = torch.randn(4)
    return liteconv.convert(model, x, OUTPUT), {"x": x}, {"output_0": x * 2}


def traced_size() -> Case:
    """The older exporter takes the length for a constant, and the newer one fails on this."""

    def forward(_: Any, x: Any) -> Any:
        return x / int(x.shape[0]) if x.sum() > 0 else x

    try:
        liteconv.convert(module(forward), torch.ones(4), free_sizes={0: "n"})
    except liteconv.Error as error:
        print(error)
    return None, {}, {}


def branch_on_values() -> Case:
    model = module(lambda _, x: x * 2 if x.sum() > 0 else x - 1)
    return liteconv.convert(model, torch.ones(4)), {}, {}


def branch_on_sizes() -> Case:
    model = module(lambda _, x: x * 2 if x.shape[0] > 16 else x - 1)
    return liteconv.convert(model, torch.ones(4), free_sizes={0: "n"}), {}, {}


def state() -> Case:
    model = module(lambda self, x: self.total.add_(x) * 1)
    model.register_buffer("total", torch.zeros(4))
    refused = 0
    for each in (model, torch.export.export(model, (torch.ones(4),))):
        try:
            liteconv.convert(each, torch.ones(4))
        except liteconv.Error as error:
            refused += "exports no state" in str(error)
    print(f"{refused} refused, at {model.total.sum()}")
    return None, {}, {}


def data_loader() -> Case:
    model = module(lambda self, x: self.parts(x), torch.nn.Linear(64, 32), torch.nn.Dropout())
    x = torch.randn(64, 64)
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(x, torch.arange(64)), 10)
    result = liteconv.convert(model, x[:3], OUTPUT, quantize="int8", calibration=loader)
    return result, {"x": x[:3]}, {"output_0": model.eval()(x[:3])}


def saved_program() -> Case:
    model = module(lambda self, x, y: {"sum": self.parts(x) + y}, torch.nn.Linear(3, 2)).eval()
    free = {0: torch.export.Dim("batch")}
    sample = (torch.randn(2, 3), torch.randn(2, 2))
    torch.export.save(torch.export.export(model, sample, dynamic_shapes=(free, free)), "model.pt2")
    # Were the stored sample unpickled, this would fail.
    with (
        zipfile.ZipFile(io.BytesIO(Path("model.pt2").read_bytes())) as old,
        zipfile.ZipFile("model.pt2", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, b"no pickle" if "sample_inputs" in name else old.read(name))
    command = [sys.executable, "-m", "liteconv", "convert", "model.pt2", "-o", str(OUTPUT)]
    subprocess.run(command, check=True, stderr=subprocess.STDOUT)
    inputs = {"x": torch.randn(5, 3), "y": torch.randn(5, 2)}
    return None, inputs, model(**inputs)


def classifier_as_onnx() -> Case:
    import timm
    from timm.data import ImageNetInfo

    model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    torch.onnx.export(model, (torch.randn(1, 3, 224, 224),), "model.onnx", input_names=["x0"])
    names = ImageNetInfo().label_descriptions()
    Path("labels.txt").write_text("".join(f"{i} {name}\n" for i, name in enumerate(names)))
    return None, {}, {}


def main() -> None:
    torch.manual_seed(0)
    result, inputs, outputs = globals()[sys.argv[1]]()
    print(result)
    for name, tensors in {"inputs": inputs, "outputs": outputs}.items():
        np.savez(name, **{key: each.detach().numpy() for key, each in tensors.items()})


if __name__ == "__main__":
    main()
