"""The grammar of the workbench: filter, x, series, facet and measure in; charts and their tables out."""
