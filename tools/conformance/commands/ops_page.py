"""Writes docs/ops.md from what `liteconv ops` prints."""

import textwrap

from conformance.harness import ROOT, liteconv

PAGE = ROOT / "docs" / "ops.md"
TITLES = {
    "tensorflow": "TensorFlow",
    "onnx": "ONNX",
    "hlo": "HLO",
    "tflite": ".tflite",
    "stablehlo": "StableHLO",
}
INTRODUCTION = """\
# Supported ops

These are the ops that liteconv reads, as `liteconv ops` prints them. `./dev ops-page` writes this
page from the importers' tables, so change those rather than the page."""


def section(name: str) -> str:
    listing = liteconv("ops", "--format", name).stdout
    ops = [line.partition(" ") for line in listing.splitlines()]
    plain = ", ".join(f"`{op}`" for op, _, limits in ops if not limits)
    rows = [f"| `{op}` | {limits.strip()} |" for op, _, limits in ops if limits]
    table = ["\n".join(["| Op | Limits |", "|---|---|", *rows])] if rows else []
    names = textwrap.fill(plain, 100, break_on_hyphens=False)
    return "\n\n".join([f"## {TITLES[name]}", names, *table])


def page() -> str:
    lines = liteconv("ops").stdout.splitlines()
    formats = [line.removesuffix(":") for line in lines if not line.startswith(" ")]
    return "\n\n".join([INTRODUCTION, *map(section, formats)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
