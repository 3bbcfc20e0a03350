"""How well a model does on the books that it held out."""
