"""What the shelves hide: embeddings, a map, linked passages and works cited. A plain run never imports this."""
