"""BenchHub beside its peers: make bench. docs/performance.md has the results."""

from benchhub.processes.memory import reuse_freed_memory
from benchhub.processes.numerics import tune_numpy

tune_numpy()  # as in the processes that parse, and before NumPy is imported
reuse_freed_memory()
