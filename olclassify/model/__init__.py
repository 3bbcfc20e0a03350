"""The model: members that each score labels from one view, and stackers that turn their scores into probabilities."""
