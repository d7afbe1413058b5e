"""The results folder: its records, its lock and its published reports."""
