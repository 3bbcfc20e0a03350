"""The HTTP layer: pages, API and widget. It only translates."""
