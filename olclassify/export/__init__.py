"""Writing subjects back to Open Library, taking them back, and the review in between."""
