"""The routes for sources and for what they have read."""
