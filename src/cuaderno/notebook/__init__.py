"""Summaries, titles and answers from a person's notes, each checked against the note."""
