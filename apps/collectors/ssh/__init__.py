"""The collector that reads /proc over SSH."""
