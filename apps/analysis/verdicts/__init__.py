"""Is a difference real? The mathematics of docs/verdicts.md, over plain numbers."""
