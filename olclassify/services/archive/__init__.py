"""The Internet Archive: its client, fetching texts, and the cache that keeps them."""
