"""What waits for a cataloguer, and what their decisions do."""
