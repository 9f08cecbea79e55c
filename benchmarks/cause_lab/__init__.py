"""Provokes real stalls, records them with their telemetry, and scores the causes named: docs/causes.md."""
