"""The night's predictions; and a book, a text or a file on request."""
