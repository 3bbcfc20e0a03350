"""MARC 21 in its four forms. Fields are only ever inserted, so the rest of a file stays as it was."""
