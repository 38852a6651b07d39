"""One reader for each file format. Each gives passages, free of markup."""
