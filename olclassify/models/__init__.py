"""Training classifiers, judging them, and classifying with them."""
