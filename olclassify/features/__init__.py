"""From clean text to the numbers that models learn from."""
