"""Turns a source's URL into readings. Uses no Django."""
