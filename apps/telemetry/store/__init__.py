"""The sample store: a small table of recent samples, compacted into columns with roll-ups."""
