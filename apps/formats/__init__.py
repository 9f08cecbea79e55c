"""Turns uploaded bytes into parsed runs. Uses no Django."""
