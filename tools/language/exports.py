"""Trained models that other tools exported to ONNX."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

from accuracy.subjects import data_folder
from conformance.harness import (
    MODEL_TOLERANCE,
    Array,
    Arrays,
    Converted,
    convert,
    liteconv,
    relative_error,
)
from conformance.language.folders import trained_folder
from conformance.language.runtime import divergence
from language.peers import RUN_TRANSFORMERS, by_genai
from language.texts import unseen_passages
from zoo.environments import TORCH

SPEECH = "usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0880.wav"
# About twice what rounding the inputs of its layers to 8 bits costs this model.
LARGEST_DIVERGENCE = 0.05


def genai_logits(
    run: Callable[..., Arrays], names: list[str], passage: Array, prompt_length: int
) -> Array:
    """With caches that grow."""
    caches = {name: np.zeros((1, 3, 0, 64), np.float32) for name in names if "past" in name}
    logits = []
    for end in range(prompt_length, len(passage) + 1):
        ids = passage[None, 0 if end == prompt_length else end - 1 : end]
        outputs = run(input_ids=ids, attention_mask=np.ones((1, end), np.int64), **caches)
        caches = {name: outputs[name.replace("past_key_values", "present")] for name in caches}
        logits.append(outputs["logits"][0])
    return np.concatenate(logits)


def run_genai(scratch: Path) -> list[str]:
    source = by_genai(trained_folder(), scratch)
    model = convert(source, scratch, ["--allow-empty", "past_sequence_length"])
    session = onnxruntime.InferenceSession(source)
    inputs = [each.name for each in session.get_inputs()]
    outputs = [each.name for each in session.get_outputs()]
    passage = unseen_passages(trained_folder())[1]

    def on_onnx_runtime(**arrays: Array) -> dict[str, Array]:
        return dict(zip(outputs, session.run(None, arrays), strict=True))

    exact = genai_logits(on_onnx_runtime, inputs, passage, 96)
    actual = genai_logits(model.interpreter().get_signature_runner(), inputs, passage, 96)
    found = divergence(actual, exact)
    print(f"{model.summary}KL divergence from ONNX Runtime: {found:.3g}")
    return [] if found <= LARGEST_DIVERGENCE else ["onnxruntime-genai's export matches"]


def run_whisper(scratch: Path) -> list[str]:
    said = TORCH.run(
        RUN_TRANSFORMERS, "whisper", "openai/whisper-tiny", data_folder() / SPEECH, scratch
    )
    model = Converted(scratch / "whisper.tflite")
    sources = [f"{key}={scratch / key}r.onnx" for key in ("encode", "decode")]
    result = liteconv("convert", *sources, "-o", model.path)
    assert result.returncode == 0, result.stderr
    expected = np.load(scratch / "expected.npz")
    speech = model.run({"features": expected["features"]}, signature="encode")
    decode = model.interpreter().get_signature_runner("decode")
    ports = decode.get_input_details()
    caches = {name: np.zeros(ports[name]["shape"], np.float32) for name in ports if "cache" in name}
    logits = []
    for position, token in enumerate(expected["tokens"][0]):
        outputs = decode(
            token=np.array([[token]]), position=np.array([position]), **speech, **caches
        )
        caches = {name: outputs[name.replace("cache", "new")] for name in caches}
        logits.append(outputs["logits"][0])
    error = relative_error(np.concatenate(logits), expected["logits"][0])
    print(f"{result.stdout}{said.splitlines()[0]!r}: off by {error:.2g} of the range")
    is_in_place = model.ops()["DYNAMIC_UPDATE_SLICE"] == len(caches)
    return [] if error <= MODEL_TOLERANCE and is_in_place else ["whisper-tiny matches, in place"]
