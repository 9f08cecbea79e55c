"""Telemetry as it belongs to one run: read from files, put on the run's clock, and used. Uses no Django."""
