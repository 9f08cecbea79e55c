"""Whether BenchHub's own background work is being done."""
