"""Turns uploaded bytes into parsed runs. Uses no Django."""

# Stored with each run. Raise it when a change reads existing files differently.
PARSER_VERSION = 8
