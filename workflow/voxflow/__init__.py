"""Tell speakers apart by voice."""
