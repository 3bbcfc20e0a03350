"""From a book to numbers, in the same way in training and in serving."""
