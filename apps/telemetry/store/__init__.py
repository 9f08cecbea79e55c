"""Samples: a small table of recent ones, compacted into columns with roll-ups."""
