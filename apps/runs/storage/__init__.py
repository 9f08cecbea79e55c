"""Files and series in the database, so that workers need no shared disk."""
