"""Sources, the poll schedule and the sample store."""
