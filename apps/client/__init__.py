"""Users of the HTTP API, and the terminal output that they share. Uses no Django."""
