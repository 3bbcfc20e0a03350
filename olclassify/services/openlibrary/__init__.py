"""Open Library: its dumps, its records, its recent changes, and the clients that read and write them."""
