"""From text to tokens, stems and packed n-grams."""
