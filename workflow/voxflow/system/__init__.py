"""Enrolling, scoring and calibrating one system, for studies and banks alike."""
