"""Why throughput fell: findings and telemetry in, ranked causes out. docs/causes.md has the method."""
