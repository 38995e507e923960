"""Tries a packaged program on a machine that has nothing but Python.

It converts each sample model twice, in a folder with an awkward name, and quantizes one.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from package_files import ROOT

SAMPLE = ROOT / "tools/web/sample"
MODELS = [
    SAMPLE / "shapes.onnx",
    *(ROOT / "testdata" / name for name in ("tiny_cnn.pbtxt", "tiny_dense.onnx", "tiny_loop.hlo")),
]


def float_hashes(program: list[str], folder: Path) -> dict[str, str]:
    hashes = {}
    output = folder / "结果 1.tflite"
    for model in MODELS:
        copy = shutil.copy(model, folder)
        subprocess.run([*program, "convert", copy, "-o", output, "--verify"], check=True)
        # Its own input is the hardest file to replace.
        subprocess.run([*program, "convert", output, "-o", output], check=True)
        hashes[model.name] = hashlib.sha256(output.read_bytes()).hexdigest()
    return hashes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="+")
    results = parser.add_mutually_exclusive_group(required=True)
    results.add_argument("--write", type=Path, help="keep the float files' hashes here")
    results.add_argument("--compare", type=Path, help="fail unless they are these")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="modèle 模型 ") as folder:
        hashes = float_hashes(options.program, Path(folder))
        if left := [each.name for each in Path(folder).glob(".liteconv-*")]:
            sys.exit(f"left behind: {left}")
    int8 = ["--quantize=int8", f"--calibration={SAMPLE / 'shapes.npy'}"]
    subprocess.run([*options.program, "check", SAMPLE / "shapes.onnx", *int8], check=True)
    if options.write:
        options.write.write_text(json.dumps(hashes))
    elif hashes != json.loads(options.compare.read_text()):
        sys.exit(f"the bytes differ from those of {options.compare}: {hashes}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
