"""BenchHub beside its peers: make bench. docs/performance.md has the figures."""
