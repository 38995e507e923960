"""An ONNX model with samples to calibrate on, and others on which LiteRT's error is measured."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

from conformance.harness import Array, Arrays, Converted, convert
from conformance.onnx.cases import Net


def printed_error(model: Converted) -> float:
    (figure,) = re.findall(r"^accuracy: off by (\S+)%", model.summary, re.MULTILINE)
    return float(figure) / 100


class Judged:
    """`draw` makes one sample. By default each input is normally distributed."""

    def __init__(
        self,
        folder: Path,
        net: Net,
        *outputs: str,
        draw: Callable[[np.random.Generator], Arrays] | None = None,
    ) -> None:
        random = np.random.default_rng(1)

        def normal(random: np.random.Generator) -> Arrays:
            return {key: random.normal(size=x.shape).astype("f") for key, x in net.sample.items()}

        samples = [(draw or normal)(random) for _ in range(96)]
        self.folder, self.path = folder, net.save(folder, *outputs)
        self.calibration, self.unseen = folder / "samples.npz", samples[48:]
        stacks = {key: np.stack([each[key] for each in samples[:48]]) for key in net.sample}
        np.savez(self.calibration, allow_pickle=False, **stacks)
        session = onnxruntime.InferenceSession(self.path)
        self.output = session.get_outputs()[0].name
        self.expected: Array = np.stack([session.run(None, each)[0] for each in self.unseen])

    def quantize(self, mode: str, *flags: object) -> Converted:
        return convert(
            self.path, self.folder, ["--quantize", mode, "--calibration", self.calibration, *flags]
        )

    def error(self, model: Converted, part: Callable[[Array], Array] = lambda x: x) -> float:
        """Of the first output, over its variation between the samples."""
        runner = model.interpreter().get_signature_runner()
        actual = part(np.stack([runner(**each)[self.output] for each in self.unseen]))
        expected = part(self.expected)
        return float(
            np.linalg.norm(actual - expected) / np.linalg.norm(expected - expected.mean(0))
        )
