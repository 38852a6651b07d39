"""One reader for each file format, and the rules that several share. Each reader gives passages, free of markup."""
