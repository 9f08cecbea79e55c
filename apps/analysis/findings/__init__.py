"""Finds and describes a run's warm-up, stalls, dips and shifts. Start reading at `detection`."""
