"""The collector that queries a Prometheus server."""
