"""Settings that NumPy reads from the environment when it is first imported."""

import os
from collections.abc import MutableMapping
from pathlib import Path

AVX512 = "X86_V4 AVX512_ICL AVX512_SPR"


def tune_numpy(
    environment: MutableMapping[str, str] = os.environ, cpuinfo: Path = Path("/proc/cpuinfo")
) -> None:
    """What the user has set stands."""
    # No matrix here is large, and a thread for each core would spin while a file is read.
    environment.setdefault("OPENBLAS_NUM_THREADS", "1")
    # NumPy refuses to start with both lists.
    if _is_zen_4(cpuinfo) and "NPY_ENABLE_CPU_FEATURES" not in environment:
        environment.setdefault("NPY_DISABLE_CPU_FEATURES", AVX512)


def _is_zen_4(cpuinfo: Path) -> bool:
    """These processors sort about five times slower with AVX-512 than without."""
    try:
        with cpuinfo.open(errors="replace") as text:
            first_core = text.read(8192).partition("\n\n")[0]
    except OSError:
        return False
    fields = (line.partition(":") for line in first_core.splitlines())
    facts = {name.strip(): value.strip() for name, _, value in fields}
    is_zen_3_or_4 = (facts.get("vendor_id"), facts.get("cpu family")) == ("AuthenticAMD", "25")
    return is_zen_3_or_4 and "avx512f" in facts.get("flags", "").split()
