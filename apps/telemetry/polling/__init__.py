"""What a worker does: leases sources, polls them and stores the results."""
