"""Runs a language model: its signatures as LiteRT-LM calls them, and LiteRT-LM itself."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import litert_lm
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from conformance.harness import ROOT, Array
from conformance.runtimes.devices import SWIFTSHADER

HIDDEN = np.float32(-0.7 * np.finfo(np.float32).max)
# What transformers computes for each variant, after the prompt and each later token.
RECORDED = ROOT / "testdata" / "language" / "transformers_logits.npz"
PROMPT_LENGTH = 37
TOKENS = np.random.RandomState(0).randint(0, 96, 45)
CONTEXT = 64

Run = Callable[[str, Mapping[str, Array]], Mapping[str, Array]]


def model_in(bundle: Path) -> bytes:
    """The .tflite file, and whatever follows it. Sections start at multiples of 16 KiB."""
    content = bundle.read_bytes()
    start = next(i for i in range(0, len(content), 1 << 14) if content[i + 4 : i + 8] == b"TFL3")
    return content[start:]


class Session:
    """Keeps the caches and the position. `run` takes the place of the interpreter."""

    def __init__(self, path: Path, *, xnnpack: bool = True, run: Run | None = None) -> None:
        plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        interpreter = Interpreter(
            model_content=model_in(path),
            experimental_op_resolver_type=OpResolverType.AUTO if xnnpack else plain,
        )
        runners = {
            key: interpreter.get_signature_runner(key) for key in interpreter.get_signature_list()
        }
        self.run: Run = run or (lambda key, inputs: runners[key](**inputs))
        self.inputs = {key: runner.get_input_details() for key, runner in runners.items()}
        self.reset()

    def reset(self) -> None:
        self.position = 0
        self.caches = {
            name: np.zeros(port["shape"], port["dtype"])
            for name, port in self.inputs["decode"].items()
            if name.startswith("kv_cache")
        }

    def call(self, key: str, tokens: Sequence[int]) -> Mapping[str, Array]:
        shape = self.inputs[key]["mask"]["shape"]
        positions = self.position + np.arange(len(tokens))
        mask = np.full(shape, HIDDEN)
        mask[0, 0, : len(tokens)] = np.where(np.arange(shape[3]) <= positions[:, None], 0, HIDDEN)
        spare = (0, shape[2] - len(tokens))
        inputs = {
            "tokens": np.pad(tokens, spare).astype(np.int32)[None],
            "input_pos": np.pad(positions, spare).astype(np.int32),
            "mask": mask,
        }
        outputs = self.run(key, {**inputs, **self.caches})
        self.caches = {name: outputs[name] for name in self.caches}
        self.position += len(tokens)
        return outputs

    def logits(self, tokens: Any, prompt_length: int) -> Array:
        """For the last token of the prompt and each after it."""
        length = min(int(key.split("_")[1]) for key in self.inputs if key != "decode")
        prompt = tokens[: prompt_length - 1]
        for start in range(0, len(prompt), length):
            self.call(f"prefill_{length}", prompt[start : start + length])
        return np.stack(
            [self.call("decode", [token])["logits"][0, 0] for token in tokens[len(prompt) :]]
        )


def divergence(actual: Array, exact: Array) -> float:
    """The mean KL divergence of the predictions that two arrays of logits stand for."""

    def normalized(logits: Array) -> Array:
        shifted = logits.astype(np.float64) - logits.max(-1, keepdims=True)
        return np.asarray(shifted - np.log(np.exp(shifted).sum(-1, keepdims=True)))

    wanted = normalized(exact)
    return float((np.exp(wanted) * (wanted - normalized(actual))).sum(-1).mean())


def engine(bundle: Path, device: str = "cpu") -> Any:
    os.environ.setdefault("VK_ICD_FILENAMES", SWIFTSHADER)
    litert_lm.set_min_log_severity(litert_lm.LogSeverity.ERROR)
    backend = litert_lm.Backend.GPU() if device == "gpu" else litert_lm.Backend.CPU(thread_count=1)
    return litert_lm.Engine(str(bundle), backend=backend, cache_dir=":nocache")


def start_of_answer(bundle: Path, question: str, device: str) -> str:
    with engine(bundle, device) as loaded, loaded.create_conversation(max_output_tokens=6) as chat:
        return str(chat.send_message(question)["content"][0]["text"])


def answers(bundle: Path, *questions: str) -> list[str]:
    """Of one conversation."""
    with engine(bundle) as loaded, loaded.create_conversation() as conversation:
        replies = [conversation.send_message(question) for question in questions]
    return ["".join(part["text"] for part in reply["content"]) for reply in replies]
