"""Learns Library of Congress classes and subject headings from Open Library's catalogued books."""

__version__ = "0.1.0"
