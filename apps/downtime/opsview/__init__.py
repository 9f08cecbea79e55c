"""Opsview's REST API. Nothing here touches the database."""
