"""A trained model: its spec, its files, and the way from a book to its prediction."""
