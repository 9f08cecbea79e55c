"""Reads a run's telemetry from files, puts it on the run's clock, and draws on it. Uses no Django."""
