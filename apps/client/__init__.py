"""The command line's clients of the HTTP API, and their terminal output. Uses no Django."""
