"""Conventions that hold for every route."""
