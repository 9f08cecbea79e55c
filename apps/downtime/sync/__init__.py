"""Keeps one Opsview server in step: look at what it lists, then send and remove the difference."""
