"""The user's data, in one SQLite file: the log of runs, stored summaries, and the ledger of spending."""
