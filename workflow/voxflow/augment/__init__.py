"""Degraded copies of audio: rooms, noise, bands and codecs."""
