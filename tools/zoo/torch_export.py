"""Exports one PyTorch model to ONNX. It runs in PyTorch's environment, not in the zoo's.

usage: torch_export.py LIBRARY ARCHITECTURE dynamo|torchscript MODEL.onnx SAMPLE.npz
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

# A module, a sample input by name, and the outputs' names.
Exportable = tuple[Any, dict[str, Any], list[str]]


def images(size: int, count: int = 1) -> Any:
    return torch.randn(count, 3, size, size)


def enliven(model: Any, size: int, forward: Callable[[Any], object] | None = None) -> Any:
    """Gives a fresh model real statistics, biases and scales, so that every layer counts."""
    with torch.no_grad():
        for name, parameter in model.named_parameters():
            if parameter.ndim == 1 or name.endswith("layer_scale"):
                parameter.add_(torch.randn_like(parameter) * 0.1)
        norms = [each for each in model.modules() if isinstance(each, torch.nn.BatchNorm2d)]
        model.eval()
        for norm in norms:
            norm.momentum = 1.0
            norm.train()
        if norms:
            (forward or model)(images(size, 4))
    return model.eval()


def wrap(model: Any, forward: Callable[..., object]) -> Any:
    """A module that owns the weights of `model` and computes `forward`."""
    wrapper = type(
        "Wrapper", (torch.nn.Module,), {"forward": lambda _, *inputs: forward(*inputs)}
    )()
    wrapper.model = model
    return wrapper.eval()


def classifier(model: Any) -> Exportable:
    return model, {"image": images(224)}, ["logits"]


def torchvision_classifier(name: str) -> Exportable:
    import torchvision

    return classifier(enliven(torchvision.models.get_model(name), 224))


def timm_classifier(name: str) -> Exportable:
    import timm

    return classifier(enliven(timm.create_model(name), 224))


def pretrained_classifier(name: str) -> Exportable:
    import timm

    return classifier(timm.create_model(f"hf-hub:{name}", pretrained=True).eval())


def segmenter(name: str) -> Exportable:
    import torchvision

    model = enliven(torchvision.models.get_model(name, weights_backbone=None), 256)
    return wrap(model, lambda image: model(image)["out"]), {"image": images(256)}, ["classes"]


def detector(name: str) -> Exportable:
    """Up to the boxes and their scores, without the suppression of overlapping ones."""
    import torchvision

    model = torchvision.models.get_model(name, weights_backbone=None)

    def forward(image: Any) -> tuple[Any, Any]:
        found = model.head(list(model.backbone(image).values()))
        return found["bbox_regression"], found["cls_logits"].softmax(-1)

    enliven(model, 320, forward)
    return wrap(model, forward), {"image": images(320)}, ["boxes", "scores"]


def bert(layers: str) -> Exportable:
    from transformers import BertConfig, BertModel

    config = BertConfig(
        hidden_size=256,
        num_hidden_layers=int(layers),
        num_attention_heads=4,
        intermediate_size=1024,
    )
    model = enliven(BertModel(config), 0)
    inputs = {
        "input_ids": torch.randint(config.vocab_size, (1, 128)),
        "attention_mask": (torch.arange(128) < 100).long()[None],
    }
    return wrap(model, lambda ids, mask: model(ids, mask)[:2]), inputs, ["hidden", "pooled"]


LIBRARIES = {
    "torchvision": torchvision_classifier,
    "segmentation": segmenter,
    "detection": detector,
    "timm": timm_classifier,
    "pretrained": pretrained_classifier,
    "bert": bert,
}


def main() -> None:
    library, architecture, exporter, model_path, sample_path = sys.argv[1:]
    torch.manual_seed(0)
    model, inputs, outputs = LIBRARIES[library](architecture)
    torch.onnx.export(
        model,
        tuple(inputs.values()),
        model_path,
        input_names=list(inputs),
        output_names=outputs,
        dynamo=exporter == "dynamo",
        verbose=False,
    )
    np.savez(sample_path, **{name: value.numpy() for name, value in inputs.items()})


if __name__ == "__main__":
    main()
