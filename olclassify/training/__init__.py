"""Making a model: its training records, the books that are held out, fitting and calibrating."""
