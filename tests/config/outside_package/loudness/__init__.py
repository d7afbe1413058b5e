"""A package that adds kinds to voxflow."""
