"""The inventory of machines."""
