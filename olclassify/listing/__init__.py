"""What pages and reports show: shelves, search, statistics, status and stored predictions."""
