"""What a run has to show: predictions, statistics, status and the report."""
