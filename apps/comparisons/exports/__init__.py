"""An experiment as files: tables, a Markdown summary and an offline report."""
