"""The routes for uploads, runs and experiments."""
