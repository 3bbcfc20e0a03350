"""Clients for Open Library and the Internet Archive."""
