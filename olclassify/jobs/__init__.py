"""What the application does with the model and the store: sample, train, promote, predict and report."""
