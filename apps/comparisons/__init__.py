"""Overlays and box plots across the runs of an experiment."""
