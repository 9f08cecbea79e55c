"""One module for each tool whose output is telemetry."""
