"""A slice of the probes. `./dev probes` runs all, and those for old releases."""

import pytest

from conformance.runtimes.kernel_table import rows
from probes.forms import all_forms
from probes.judge import all_probes, contradictions

# These have no form of one operator with fixed sizes. The tests of their source ops run them.
UNPROBED = {"IF", "WHILE", "UNIDIRECTIONAL_SEQUENCE_LSTM", "NON_MAX_SUPPRESSION_V4", "UNIQUE"}
UNPROBED |= {"WHERE", "RANGE", "SHAPE", "BITCAST", "QUANTIZE", "DEQUANTIZE"}
UNPROBED |= {"HASHTABLE_FIND", "MULTINOMIAL", "RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM"}
# Every so many probes.
STRIDES = {"builtin": 23, "xnnpack": 29, "compiled": 31, "gpu": 19, "micro": 7}


def test_every_builtin_that_is_written_has_probes():
    written = {name for name, row in rows().items() if row["types"]}
    assert written - {form.builtin for form in all_forms()} <= UNPROBED


@pytest.mark.parametrize("runtime", STRIDES)
def test_no_probe_contradicts_the_table(runtime, tmp_path):
    probes = list(all_probes(runtime))[:: STRIDES[runtime]]
    found = {str(probe): contradictions(runtime, probe, tmp_path) for probe in probes}
    assert sum(each is not None for each in found.values()) > 0.7 * len(found)
    assert {probe: each for probe, each in found.items() if each} == {}
