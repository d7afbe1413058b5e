"""Statistics of trials: arrays in, arrays out. docs/reference/statistics.md gives the methods."""
