"""The settings that users write: one typed source for defaults, checks and the reference page."""
