"""The collector for PostgreSQL."""
