"""What may be shown or written: current headings, no blocked words, and people's decisions over guesses."""
