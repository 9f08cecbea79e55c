"""Decides which runs are compared with which. Charts, verdicts, history and exports all build on it."""
