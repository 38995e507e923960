"""A trained model beside litert-torch: size, divergence, speed, and the cost of converting."""

import statistics
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import litert_lm
import numpy as np

from conformance.harness import BINARY
from conformance.language.folders import trained_folder
from conformance.language.runtime import Session, answers, divergence
from language.peers import Cost, by_litert_torch, cost_of, transformers_logits
from language.texts import calibration_text, unseen_passages

CONTEXT = 1024
ROUNDS = 9
QUESTION = "What is the capital of France?"


@dataclass
class Row:
    bundle: Path
    cost: Cost
    divergence: float = 0
    prefills: list[float] = field(default_factory=list)
    decodes: list[float] = field(default_factory=list)

    @property
    def megabytes(self) -> float:
        return self.bundle.stat().st_size / 1e6

    @property
    def speeds(self) -> tuple[float, float]:
        return statistics.median(self.prefills), statistics.median(self.decodes)


def convert_all(folder: Path, scratch: Path) -> dict[str, Row]:
    rows = {}
    for name, recipe in {"int8": "dynamic_wi8_afp32", "int4": "dynamic_wi4b32_afp32"}.items():
        cost = by_litert_torch(folder, recipe, CONTEXT, scratch / name)
        rows[f"litert-torch {name}"] = Row(scratch / name / "model.litertlm", cost)
    modes: dict[str, list[object]] = {
        "dynamic": ["dynamic"],
        "int4": ["int4"],
        "int4 with a text": ["int4", "--calibration", calibration_text()],
    }
    for name, flags in modes.items():
        bundle = scratch / f"{name}.litertlm"
        command = [
            BINARY,
            "convert",
            folder,
            "-o",
            bundle,
            "--context",
            CONTEXT,
            "--quantize",
            *flags,
        ]
        rows[name] = Row(bundle, cost_of(command))
    return rows


def add_speeds(rows: list[Row]) -> None:
    """The engines take turns, so that a disturbance meets all alike. A first round warms them."""
    core = litert_lm.Backend.CPU(thread_count=1)
    with ExitStack() as stack:
        engines = [
            stack.enter_context(
                litert_lm.Benchmark(
                    str(row.bundle),
                    core,
                    prefill_tokens=512,
                    decode_tokens=64,
                    cache_dir=":nocache",
                )
            )
            for row in rows
        ]
        for engine in engines:
            engine.run()
        for _ in range(ROUNDS):
            for row, engine in zip(rows, engines, strict=True):
                info = engine.run()
                row.prefills.append(info.last_prefill_tokens_per_second)
                row.decodes.append(info.last_decode_tokens_per_second)


def shortfalls(rows: dict[str, Row]) -> list[str]:
    wanted = {"calibrated int4 is within 0.25": rows["int4 with a text"].divergence <= 0.25}
    wanted["calibrated int4 is within 90 MB"] = rows["int4 with a text"].megabytes <= 90
    for mode, other in {"dynamic": "litert-torch int8", "int4": "litert-torch int4"}.items():
        ours, peer = rows[mode], rows[other]
        wanted[f"{mode} is no larger"] = ours.megabytes <= peer.megabytes
        wanted[f"{mode} is no further off"] = ours.divergence <= peer.divergence
        wanted[f"{mode} prefills as fast"] = ours.speeds[0] >= peer.speeds[0]
        wanted[f"{mode} decodes as fast"] = ours.speeds[1] >= peer.speeds[1]
        wanted[f"{mode} converts 30 times as fast"] = 30 * ours.cost.seconds <= peer.cost.seconds
        wanted[f"{mode} chats"] = "Paris" in answers(ours.bundle, QUESTION)[0]
    return [claim for claim, holds in wanted.items() if not holds]


def run(scratch: Path) -> list[str]:
    litert_lm.set_min_log_severity(litert_lm.LogSeverity.ERROR)
    folder = trained_folder()
    rows = convert_all(folder, scratch)
    passages = unseen_passages(folder)
    exact = transformers_logits(passages, folder)[folder.name]
    for row in rows.values():
        session = Session(row.bundle)
        logits = []
        for passage in passages:
            session.reset()
            logits.append(session.logits(passage, 1))
        row.divergence = divergence(np.stack(logits), exact)
    add_speeds(list(rows.values()))

    print("| | MB | KL | Prefill | Decode | Seconds | CPU seconds | MiB |\n" + "|---" * 8 + "|")
    for name, row in rows.items():
        prefill, decode = row.speeds
        print(
            f"| {name} | {row.megabytes:.1f} | {row.divergence:.3g} | {prefill:.0f} | {decode:.1f} "
            f"| {row.cost.seconds:.1f} | {row.cost.cpu_seconds:.1f} | {row.cost.peak_bytes >> 20} |"
        )
    return shortfalls(rows)
