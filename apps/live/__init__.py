"""Benchmarks that are still running: their output as it comes, until it is handed to the import."""
