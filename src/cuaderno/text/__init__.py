"""Words, stems, numbers, formulas and sentence ends. Each pattern is written here, once."""
