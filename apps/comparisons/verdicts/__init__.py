"""Judges a study's comparisons, and presents the verdicts in pages, the API and the gate."""
