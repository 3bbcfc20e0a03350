"""Open Library's records: from its dumps, or from its API, into the store."""
