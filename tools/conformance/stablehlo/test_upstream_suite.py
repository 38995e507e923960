"""StableHLO's own test programs, with their answers. They are not part of this repository."""

import io
import json
import tarfile
from pathlib import PurePath

import numpy as np
import pytest

from conformance.harness import SHARED_MODELS, RefusedError
from conformance.stablehlo.exports import convert_bytes

SUITE = SHARED_MODELS.parent / "stablehlo_suite.tar.xz"


@pytest.mark.skipif(not SUITE.exists(), reason="no upstream programs here")
def test_none_is_wrong_and_few_are_refused(tmp_path):
    cases = {}
    with tarfile.open(SUITE) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            path = PurePath(member.name)
            cases.setdefault(path.parent.name, {})[path.name] = archive.extractfile(member).read()
    refused = []
    for name, files in cases.items():
        case, arrays = json.loads(files["case.json"]), np.load(io.BytesIO(files["io.npz"]))
        try:
            model = convert_bytes(tmp_path, files[case["model"]])
        except RefusedError:
            refused.append(name)
            continue
        inputs, expected = (
            {port: arrays[f"{side}_0_{i}"] for i, port in enumerate(ports)}
            for side, ports in zip(("in", "out"), model.interface(), strict=True)
        )
        model.check(inputs, expected, tolerance=case["tolerance"])
    assert len(refused) <= 0.02 * len(cases), refused
