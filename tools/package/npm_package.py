"""Packs the WebAssembly program and its compiled JavaScript for npm."""

import json
from pathlib import Path

from package_files import ROOT, Member, Members, version, within, write_tar


def write_npm_package(folder: Path, program: Path, javascript: Path, notices: Members) -> Path:
    manifest = {
        "name": "liteconv",
        "version": version(),
        "description": "Converts TensorFlow, ONNX, JAX and Hugging Face models to .tflite",
        "license": "Apache-2.0",
        "type": "module",
        "bin": {"liteconv": "cli.js"},
        "types": "index.d.ts",
        "exports": {".": {"types": "./index.d.ts", "default": "./index.js"}},
        "engines": {"node": ">=18"},
    }
    members = {
        "package.json": Member(json.dumps(manifest, indent=2).encode()),
        "README.md": Member((ROOT / "docs/node.md").read_bytes()),
        "liteconv.wasm": Member(program.read_bytes()),
        **{file.name: Member(file.read_bytes()) for file in sorted(javascript.iterdir())},
        "cli.js": Member((javascript / "cli.js").read_bytes(), 0o755),
        **notices,
    }
    return write_tar(folder / f"liteconv-{version()}.tgz", within("package", members))
