"""Limits the threads of NumPy, which reads the setting when it is first imported."""

import os


def tune_numpy() -> None:
    """Give linear algebra one thread. No matrix here is large, and more threads only burn CPU time."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
