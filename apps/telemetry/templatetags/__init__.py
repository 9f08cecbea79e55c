"""Template filters for the telemetry pages."""
