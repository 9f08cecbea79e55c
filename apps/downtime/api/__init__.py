"""The downtime part of the HTTP API."""
