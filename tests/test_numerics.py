import os
import subprocess
import sys

import pytest

from benchhub.processes.numerics import AVX512, tune_numpy

DISABLED = "NPY_DISABLE_CPU_FEATURES"


def cpuinfo(folder, vendor="AuthenticAMD", family=25, flags="avx2 avx512f"):
    core = f"processor\t: 0\nvendor_id\t: {vendor}\ncpu family\t: {family}\nflags\t\t: fpu {flags}\n\n"
    (path := folder / "cpuinfo").write_text(2 * core)
    return path


@pytest.mark.parametrize(
    ("processor", "disabled"),
    [({}, AVX512), ({"flags": "avx2"}, None), ({"family": 26}, None), ({"vendor": "GenuineIntel"}, None)],
)
def test_only_zen_4_does_without_avx512(tmp_path, processor, disabled):
    tune_numpy(environment := {}, cpuinfo(tmp_path, **processor))
    assert environment.get(DISABLED) == disabled


def test_a_system_without_cpuinfo_keeps_every_feature(tmp_path):
    tune_numpy(environment := {}, tmp_path / "missing")
    assert environment == {"OPENBLAS_NUM_THREADS": "1"}


@pytest.mark.parametrize("chosen", [{DISABLED: ""}, {"NPY_ENABLE_CPU_FEATURES": "X86_V3"}])
def test_what_the_user_has_set_stands(tmp_path, chosen):
    chosen = chosen | {"OPENBLAS_NUM_THREADS": "4"}
    tune_numpy(environment := dict(chosen), cpuinfo(tmp_path))
    assert environment == chosen


def test_the_command_line_leaves_numpy_unloaded_until_it_is_tuned():
    script = "import sys, benchhub.cli; print('numpy' in sys.modules); import numpy"
    environment = os.environ | {DISABLED: AVX512}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "False\n"
