"""Deleted runs and experiments, which can be restored for 30 days."""
