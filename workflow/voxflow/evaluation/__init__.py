"""Statistics of trials: arrays in, arrays out. docs/statistics.md gives the methods."""
