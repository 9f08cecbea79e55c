"""Downtime windows, kept in step with Opsview."""
