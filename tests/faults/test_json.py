"""The JSON reports on the programs of this folder, on either driver."""

import json

import pytest

from programs import FAULTS, MIB, pooled, stock


@pytest.mark.parametrize("words", ["device free", "device copy", "registered free"])
def test_a_late_call_of_unknown_name_possibly_frees(tmp_path, words):
    stripped = tmp_path / "late"
    stock("strip", "-o", stripped, FAULTS / "late")
    result = pooled(stripped, words.split(), GPUPOOL_EXITCODE=42, GPUPOOL_JSON="/dev/stdout")
    result.never_says("leak")
    result.says("possibly freed: (device 0|registered): 4 MiB in 1 block")
    assert json.loads(result.out)["possibly_freed"]["bytes"] == 4 * MIB
