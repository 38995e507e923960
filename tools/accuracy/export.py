"""Exports one pretrained model to ONNX with real samples. It runs in PyTorch's environment.

usage: export.py KIND MODEL DATA_FOLDER MODEL.onnx
Beside the model it leaves calibration.npz and unseen.npz, which share no photograph or recording.
"""

import sys
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

Samples = dict[str, Any]
Exportable = tuple[Any, Callable[..., Any], Samples]

COUNT = 32
TOKENS = 48
CLIP = 24000
PHOTOGRAPHS = (
    """aero1.jpg aloeL.jpg apple.jpg baboon.jpg board.jpg building.jpg butterfly.jpg chicky_512.png
    fruits.jpg graf1.png basketball1.png smarties.png""",
    """home.jpg leuvenA.jpg licenseplate_motion.jpg messi5.jpg orange.jpg rubberwhale1.png
    squirrel_cls.jpg starry_night.jpg stuff.jpg HappyFish.jpg left.jpg ela_original.jpg""",
)


def sentences(data: Path, model: str) -> Samples:
    from transformers import AutoTokenizer

    quotations = (data / "usr/share/games/fortunes/literature").read_text().split("\n%\n")
    texts = [" ".join(each.split("\t\t--")[0].split()) for each in quotations]
    chosen = np.random.default_rng(0).permutation(texts)[: 5 * COUNT].tolist()
    tokens = AutoTokenizer.from_pretrained(model)(
        chosen, padding="max_length", truncation=True, max_length=TOKENS, return_tensors="np"
    )
    return {name: tokens[name] for name in ("input_ids", "attention_mask")}


def photographs(data: Path, mean: Any, deviation: Any) -> Samples:
    from PIL import Image
    from torchvision import transforms

    crop = transforms.Compose(
        [
            transforms.RandomResizedCrop(224, scale=(0.3, 1)),
            transforms.RandomHorizontalFlip(),
            transforms.ToTensor(),
            transforms.Normalize(mean, deviation),
        ]
    )
    folder = data / "usr/share/doc/opencv-doc/examples/data"
    crops = [
        crop(Image.open(folder / names[index % len(names)]).convert("RGB"))
        for names in map(str.split, PHOTOGRAPHS)
        for index in range(COUNT)
    ]
    return {"image": torch.stack(crops).numpy()}


def speech(data: Path) -> Samples:
    clips = []
    for path in sorted((data / "usr/share/pocketsphinx/test/data").glob("*/*.wav")):
        with wave.open(str(path)) as file:
            sound = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        clips += [sound[i : i + CLIP] for i in range(0, len(sound) - CLIP, CLIP * 2 // 3)]
    return {"audio": np.stack([(clip - clip.mean()) / clip.std() for clip in clips]).astype("f")}


def sentence_encoder(name: str, data: Path) -> Exportable:
    from transformers import AutoModel

    model = AutoModel.from_pretrained(name)

    def forward(ids: Any, mask: Any) -> Any:
        tokens = model(ids, mask).last_hidden_state * mask[..., None]
        return torch.nn.functional.normalize(tokens.sum(1))

    return model, forward, sentences(data, name)


def text_classifier(name: str, data: Path) -> Exportable:
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(name)
    return model, lambda ids, mask: model(ids, mask).logits, sentences(data, name)


def image_classifier(name: str, data: Path) -> Exportable:
    import timm

    model = timm.create_model(f"hf-hub:{name}", pretrained=True)
    return model, model, photographs(data, *map(model.pretrained_cfg.get, ("mean", "std")))


def speech_recogniser(name: str, data: Path) -> Exportable:
    from transformers import AutoModelForCTC

    model = AutoModelForCTC.from_pretrained(name)
    return model, lambda audio: model(audio).logits, speech(data)


KINDS = {
    "sentences": sentence_encoder,
    "sentiment": text_classifier,
    "images": image_classifier,
    "speech": speech_recogniser,
}


def main() -> None:
    kind, name, data, destination = sys.argv[1:]
    torch.manual_seed(0)
    model, forward, samples = KINDS[kind](name, Path(data))
    module = type("Wrapper", (torch.nn.Module,), {"forward": lambda _, *x: forward(*x)})()
    module.model = model
    example = tuple(torch.from_numpy(each[:1]) for each in samples.values())
    torch.onnx.export(
        module.eval(), example, destination, input_names=list(samples), output_names=["y"]
    )
    count = min(COUNT, *(len(each) // 2 for each in samples.values()))
    for file, part in [("calibration.npz", slice(count)), ("unseen.npz", slice(count, None))]:
        arrays = {key: each[part] for key, each in samples.items()}
        np.savez(Path(destination).with_name(file), **arrays)


if __name__ == "__main__":
    main()
