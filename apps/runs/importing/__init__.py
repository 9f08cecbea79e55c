"""Turns a queued upload into stored runs. Start with importer.py."""
