"""One module for each cause, which knows its signature and what to try."""
