"""`benchhub sweep`: runs a matrix of benchmarks from a plan."""
