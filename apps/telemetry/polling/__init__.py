"""What a worker does: leases sources, polls them and writes down what came of it."""
