"""Cells over time or commits, and their change points."""
