"""Exports one PyTorch model to ONNX. It runs in PyTorch's environment, not in the zoo's.

usage: torch_export.py LIBRARY ARCHITECTURE dynamo|torchscript MODEL.onnx SAMPLE.npz
"""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch


class Exportable(NamedTuple):
    module: Any
    sample: dict[str, Any]
    outputs: list[str]
    # The axes that stay free, in every input, and their names.
    free_axes: Mapping[int, str] = {}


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
    return Exportable(model, {"image": images(224)}, ["logits"])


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
    return Exportable(
        wrap(model, lambda image: model(image)["out"]), {"image": images(256)}, ["classes"]
    )


def detector(name: str) -> Exportable:
    """Up to the boxes and their scores, without the suppression of overlapping ones."""
    import torchvision

    model = torchvision.models.get_model(name, weights_backbone=None)

    def forward(image: Any) -> tuple[Any, Any]:
        found = model.head(list(model.backbone(image).values()))
        return found["bbox_regression"], found["cls_logits"].softmax(-1)

    enliven(model, 320, forward)
    return Exportable(wrap(model, forward), {"image": images(320)}, ["boxes", "scores"])


def whole_detector(name: str) -> Exportable:
    """With its own resizing, proposals and suppression, for a picture of any size."""
    import torchvision

    # Further down the list, the scores of untrained weights are too close to have one order.
    model = torchvision.models.get_model(
        name, weights_backbone=None, num_classes=3, box_score_thresh=0.0, box_detections_per_img=3
    )
    enliven(model, 320)

    def forward(image: Any) -> tuple[Any, Any]:
        found = model([image[0]])[0]
        return found["boxes"], found["scores"]

    free_axes = {2: "height", 3: "width"}
    return Exportable(wrap(model, forward), {"image": images(320)}, ["boxes", "scores"], free_axes)


def yolo(name: str) -> Exportable:
    """With the head that picks the best detections by TopK, and so needs no suppression."""
    # Without this the package looks for a network, to report its use.
    os.environ["YOLO_OFFLINE"] = "true"
    from ultralytics.nn.tasks import DetectionModel

    model = enliven(DetectionModel(f"{name}.yaml", verbose=False), 320)
    head = model.model[-1]
    # Further down the list, the scores of untrained weights are too close to have one order.
    head.export, head.format, head.end2end, head.max_det = True, "onnx", True, 20
    module = wrap(model, lambda image: model(image).split([4, 1, 1], -1))
    return Exportable(module, {"image": images(320)}, ["boxes", "scores", "classes"])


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
    return Exportable(
        wrap(model, lambda ids, mask: model(ids, mask)[:2]), inputs, ["hidden", "pooled"]
    )


def language_model(name: str) -> Exportable:
    from transformers import AutoModelForCausalLM

    return next_token_scores(AutoModelForCausalLM.from_pretrained(name))


def small_decoder(kind: str) -> Exportable:
    """With rotary positions, and heads that share their keys and values."""
    from transformers import AutoConfig, AutoModelForCausalLM

    config = AutoConfig.for_model(
        kind,
        vocab_size=32000,
        hidden_size=384,
        intermediate_size=1024,
        num_hidden_layers=4,
        num_attention_heads=6,
        num_key_value_heads=2,
        head_dim=64,
    )
    return next_token_scores(enliven(AutoModelForCausalLM.from_config(config), 0))


def next_token_scores(model: Any) -> Exportable:
    inputs = {
        "input_ids": torch.randint(model.config.vocab_size, (2, 32)),
        "attention_mask": (torch.arange(32) < torch.tensor([[32], [25]])).long(),
    }
    module = wrap(model, lambda ids, mask: model(ids, attention_mask=mask, use_cache=False).logits)
    return Exportable(module, inputs, ["logits"], {0: "batch", 1: "length"})


def whisper_encoder(name: str) -> Exportable:
    from transformers import WhisperModel

    model = WhisperModel.from_pretrained(name).encoder
    module = wrap(model, lambda features: model(features).last_hidden_state)
    return Exportable(module, {"input_features": torch.randn(1, 80, 3000)}, ["hidden"])


def detr(name: str) -> Exportable:
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained(name)
    module = wrap(model, lambda image: model(image)[:2])
    inputs = {"pixel_values": torch.randn(1, 3, 256, 320)}
    return Exportable(module, inputs, ["logits", "boxes"], {2: "height", 3: "width"})


def fully_convolutional(name: str) -> Exportable:
    return segmenter(name)._replace(free_axes={2: "height", 3: "width"})


LIBRARIES = {
    "torchvision": torchvision_classifier,
    "segmentation": segmenter,
    "detection": detector,
    "whole_detector": whole_detector,
    "yolo": yolo,
    "timm": timm_classifier,
    "pretrained": pretrained_classifier,
    "bert": bert,
    "language_model": language_model,
    "decoder": small_decoder,
    "whisper": whisper_encoder,
    "detr": detr,
    "fully_convolutional": fully_convolutional,
}


def main() -> None:
    library, architecture, exporter, model_path, sample_path = sys.argv[1:]
    torch.manual_seed(0)
    model, inputs, outputs, free_axes = LIBRARIES[library](architecture)
    # The wrapper's forward() has one parameter, which holds all inputs.
    free: dict[str, Any] = (
        {"dynamic_shapes": (tuple(dict(free_axes) for _ in inputs),)}
        if exporter == "dynamo"
        else {"dynamic_axes": dict.fromkeys(inputs, free_axes)}
    )
    torch.onnx.export(
        model,
        tuple(inputs.values()),
        model_path,
        input_names=list(inputs),
        output_names=outputs,
        dynamo=exporter == "dynamo",
        verbose=False,
        **(free if free_axes else {}),
    )
    np.savez(sample_path, **{name: value.numpy() for name, value in inputs.items()})


if __name__ == "__main__":
    main()
