"""Figures, verdicts and exports across the runs of an experiment."""
