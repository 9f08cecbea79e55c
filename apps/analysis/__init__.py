"""Turns arrays into findings and statistics. Uses no Django."""
