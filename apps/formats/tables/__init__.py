"""Reads results from CSV, TSV, JSON and Markdown tables."""
