"""The nightly graph as Luigi tasks, and the command line that starts it."""
