"""Uploads, experiments, runs, their series and findings."""
