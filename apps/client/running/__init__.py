"""`benchhub run`: runs a command here, and streams its output to the server."""
