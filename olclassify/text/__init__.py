"""Fetching, keeping and cleaning full texts."""
