"""Stored books and predictions, as the commands and the pages show them."""
